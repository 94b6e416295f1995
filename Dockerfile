FROM python:3.13-slim AS build
COPY pyproject.toml README.md /source/
COPY imgsom /source/imgsom
COPY web /source/web
RUN python -m venv /opt/imgsom && /opt/imgsom/bin/pip install --no-cache-dir "/source[cluster]"

FROM python:3.13-slim
# The id of a user who may read the photos.
ARG UID=1000
RUN useradd --uid "$UID" --create-home imgsom && install -d -o imgsom -m 700 /library /models
COPY --from=build /opt/imgsom /opt/imgsom
ENV PATH=/opt/imgsom/bin:$PATH IMGSOM_LIBRARY=/library IMGSOM_MODELS=/models \
    NUMBA_CACHE_DIR=/home/imgsom/.cache/numba
USER imgsom
WORKDIR /home/imgsom
VOLUME /library /models
EXPOSE 8765
HEALTHCHECK --interval=30s --timeout=10s --start-period=20s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8765/api/health')"]
CMD ["imgsom", "serve", "/photos", "--host", "0.0.0.0", "--port", "8765", "--no-browser"]
