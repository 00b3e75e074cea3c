FROM python:3.14-slim AS build
WORKDIR /source
COPY . .
# The build fetches the page's libraries with a Node of its own, which stays behind in this stage.
RUN python -m venv /opt/lookalike && /opt/lookalike/bin/pip install --no-cache-dir ".[dask]"

FROM python:3.14-slim
RUN useradd --uid 1000 --home-dir /data lookalike && install -d -o lookalike -g lookalike /data
COPY --from=build /opt/lookalike /opt/lookalike
# All that is written lands in /data: the collection, and under .cache the models (2 GB) and compiled code.
ENV PATH=/opt/lookalike/bin:$PATH \
    HOME=/data \
    LOOKALIKE_COLLECTION=/data/collection \
    NUMBA_CACHE_DIR=/data/.cache/numba
USER 1000
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=5m \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
CMD ["lookalike", "serve", "/photos", "--host", "0.0.0.0"]
