# From the root of a clone: docker build -f deploy/Dockerfile -t evalplatform .
FROM python:3.11-slim-bookworm

ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore PYTHONUNBUFFERED=1

# For CUDA: --build-arg TORCH_INDEX=https://pypi.org/simple, whose Linux build brings its own.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN --mount=source=requirements.txt,target=/requirements.txt \
    pip install --index-url "$TORCH_INDEX" "$(grep '^torch==' /requirements.txt)"
RUN --mount=target=/source \
    pip install --constraint /source/requirements.txt "/source[models]"

RUN useradd --create-home --uid 1000 evalplatform \
    && install --directory --owner evalplatform --mode 700 /data
USER 1000
WORKDIR /data
ENV EVALPLATFORM_HOME=/data HF_HOME=/data/models
VOLUME /data

EXPOSE 8000
CMD ["evalplatform", "start", "--host", "0.0.0.0"]
