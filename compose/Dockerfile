FROM python:3.12-slim AS build
RUN pip install --no-cache-dir uv
COPY pyproject.toml README.md /source/
COPY src /source/src
RUN uv venv /opt/caselink \
    && uv pip install --python /opt/caselink --no-cache --compile-bytecode --torch-backend cpu /source

FROM python:3.12-slim
# LightGBM loads the system's OpenMP library.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home caselink \
    && install -d -o caselink -g caselink -m 700 /data
COPY --from=build /opt/caselink /opt/caselink
ENV PATH=/opt/caselink/bin:$PATH CASELINK_DATA=/data
USER 10001
WORKDIR /data
ENTRYPOINT ["caselink"]
CMD ["--help"]
