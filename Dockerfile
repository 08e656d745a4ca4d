FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/weirkeep \
    && /opt/weirkeep/bin/pip install --no-cache-dir --constraint requirements.lock '.[mysql,snowflake,trino,workers]'

FROM python:3.11-slim-bookworm
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --user-group --no-log-init --create-home --home-dir /var/lib/weirkeep weirkeep \
    && install --directory --owner weirkeep --group weirkeep /project /var/lib/weirkeep/storage
COPY --from=build /opt/weirkeep /opt/weirkeep
ENV PATH=/opt/weirkeep/bin:$PATH \
    WEIRKEEP_PROJECT=/project \
    WEIRKEEP_HOME=/var/lib/weirkeep/home \
    WEIRKEEP_STORAGE=/var/lib/weirkeep/storage
USER 10001:10001
WORKDIR /project
EXPOSE 8000
ENTRYPOINT ["weirkeep"]
CMD ["up", "--host", "0.0.0.0"]
