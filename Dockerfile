FROM python:3.12-slim-bookworm AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY . .
RUN UV_PROJECT_ENVIRONMENT=/opt/dreamdesk uv sync --frozen --no-dev --no-editable --compile-bytecode

FROM python:3.12-slim-bookworm
RUN apt-get update && apt-get install -y --no-install-recommends git && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 dreamdesk \
    && install -d -o dreamdesk -m 700 /data /backups /home/dreamdesk/.cache
COPY --from=build /opt/dreamdesk /opt/dreamdesk
ENV PATH=/opt/dreamdesk/bin:$PATH DREAMDESK_HOME=/data
USER dreamdesk
EXPOSE 8420
ENTRYPOINT ["dreamdesk"]
CMD ["web", "--host", "0.0.0.0"]
