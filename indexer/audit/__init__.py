"""What audits and proposals read from the catalogue, and what people have rejected of them."""
