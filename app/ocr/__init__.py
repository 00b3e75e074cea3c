"""The words in pictures: showing them, and weighing them in a search by description."""
