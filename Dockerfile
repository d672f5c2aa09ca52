FROM python:3.12-slim

WORKDIR /opt/wellkept/source
COPY pyproject.toml requirements.txt README.md LICENSE ./
COPY src src
RUN python -m venv /opt/wellkept \
    && /opt/wellkept/bin/pip install --no-cache-dir -c requirements.txt ".[server,postgres,anthropic,openai]"
ENV PATH=/opt/wellkept/bin:$PATH HF_HOME=/opt/wellkept/models

# The demo fetches the embedding model, so that a container needs no network to start.
RUN wellkept demo && chmod -R a+rX /opt/wellkept/models && install -d -o 10001 /data
ENV HF_HUB_OFFLINE=1 HOME=/data WELLKEPT_DB=/data/memory.db

USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=30s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/ready')"]
CMD ["wellkept", "serve", "--host", "0.0.0.0", "--port", "8000"]
