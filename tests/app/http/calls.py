"""What the server's tests have in common."""

import io
import re
from functools import cache

from tests.photos import view

TOKEN, READ_TOKEN = "token-that-writes", "token-that-reads"


def bearer(token=TOKEN):
    return {"Authorization": f"Bearer {token}"}


def printed_token(client):
    return re.search(r"/#token=(\S+)", client.log())[1]


def encoded(picture, format_="JPEG", **options):
    file = io.BytesIO()
    picture.save(file, format_, **options)
    return file.getvalue()


@cache
def jpeg(name, number=0):
    return encoded(view(name, number), quality=90)


def upload(content, name="photo.jpg"):
    return {"file": (name, content)}


def body(response, status=200):
    assert response.status_code == status, response.text
    return response.json()


def detail(response, status):
    """The sentence of an error, which must be all that its body holds."""
    (key, sentence), *others = body(response, status).items()
    assert key == "detail" and not others and sentence.endswith(".")
    return sentence


def search(client, content, headers=None, **parameters):
    return body(client.post("/api/search", params=parameters, files=upload(content), headers=headers))[
        "results"
    ]


def image_at(client, path, headers=None):
    (image,) = body(client.get("/api/images", params={"path_prefix": path}, headers=headers))["images"]
    return image
