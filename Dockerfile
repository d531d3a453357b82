# LSL needs the host's network; see docs/deployment.md. pylsl's wheels carry liblsl for x86-64 only.
FROM --platform=linux/amd64 python:3.12-slim-bookworm

COPY pyproject.toml README.md LICENSE /src/
COPY realtime_spd /src/realtime_spd
COPY calibration/*.toml /src/calibration/
RUN pip install --no-cache-dir /src \
    && useradd --create-home --uid 1000 decoder \
    && install -d -o decoder /data

USER decoder
WORKDIR /data
ENTRYPOINT ["realtime-spd"]
CMD ["serve"]
