"""Pages of printed text, as pictures and as PDFs."""

from PIL import Image, ImageDraw, ImageFont

LETTER = ["Harbour Hardware Supplies", "Invoice No.TD01167104", "Galvanised hinges 12.50", "Thank you"]
TICKET = ["Boarding pass", "Flight BA2490 to Lisbon", "Passenger window seat"]


def printed(lines, size=(640, 400), letters=28, ink="black", paper="white"):
    """The lines are spread evenly down the page, 40 pixels from its left edge."""
    page = Image.new("RGB", size, paper)
    for number, line in enumerate(lines, start=1):
        place = 40, number * size[1] / (len(lines) + 1)
        ImageDraw.Draw(page).text(place, line, ink, ImageFont.load_default(letters), anchor="lm")
    return page


def typed_pdf(lines, rotation=0):
    """The bytes of one page of 360 × 360 points, with real text. Its first line stands at 36, 300."""
    text = "".join(f"BT /F 14 Tf 36 {300 - 30 * at} Td ({line}) Tj ET\n" for at, line in enumerate(lines))
    font = "<< /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 360 360] /Rotate {rotation} /Contents 4 0 R /Resources {font} >>",
        f"<< /Length {len(text)} >>\nstream\n{text}endstream",
    ]
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, start=1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    return f"{body}{table}trailer\n<< /Size {len(objects) + 1} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n".encode()
