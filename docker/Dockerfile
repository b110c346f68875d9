# From the checkout's root: docker build -f docker/Dockerfile -t ddrerank:0.1.0 .
FROM python:3.11-slim

# `implicit` needs OpenMP.
RUN apt-get update && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*

ARG EXTRAS=server,sql
COPY pyproject.toml README.md LICENSE /source/
COPY index_templates /source/index_templates
COPY ddrerank /source/ddrerank
RUN pip install --no-cache-dir "/source[$EXTRAS]" && rm -rf /source

RUN useradd --create-home --uid 1000 ddrerank
USER 1000
WORKDIR /home/ddrerank
EXPOSE 8421
ENTRYPOINT ["ddrerank"]
