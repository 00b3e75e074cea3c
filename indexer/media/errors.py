"""Why a file gave no picture. Each message is a plain sentence that names the cause."""


class MediaError(Exception):
    """The fault lies in the file or the request, so trying again will not help."""


class NotMedia(MediaError):
    """Not an image or video of a kind that is read."""


class Unsupported(NotMedia):
    """A sound file, in a variant of its format that is not read. It is given the variant's name."""

    def __str__(self) -> str:
        return f"{self.args[0]} is not supported. Save it in another form."


class Damaged(MediaError):
    """Of a known kind, but cut short or corrupt."""


class TooLarge(MediaError):
    """Past a stated limit of pixels, pages or length."""


class BadRegion(MediaError):
    """The region or page asked for is not in the picture."""


class OverBudget(Exception):
    """Decoding would hold `pixels` at once, more than the caller's pixel budget."""

    def __init__(self, pixels: int) -> None:
        super().__init__(pixels)
        self.pixels = pixels

    def __str__(self) -> str:
        return f"Decoding needs room for {self.pixels:,} pixels."
