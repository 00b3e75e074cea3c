"""An audit as one HTML file that holds its own pictures."""

from functools import partial
from pathlib import Path

from app.answers.reports import file_picture, image_picture, render_page
from app.audit.findings import Audit
from indexer.catalogue.catalogue import Catalogue

# The findings of each kind that are shown. Each picture adds about 20 KB.
SHOWN = 200


def render(audit: Audit, catalogue: Catalogue) -> str:
    return render_page(
        Path(__file__).with_name("page.html"),
        audit=audit,
        shown=SHOWN,
        image_picture=partial(image_picture, catalogue),
        file_picture=lambda path: file_picture(Path(path)),
    )
