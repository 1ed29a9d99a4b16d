FROM python:3.11-slim

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
WORKDIR /app

COPY requirements/runtime.txt requirements/
RUN pip install --requirement requirements/runtime.txt

# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --create-home paretostream \
    && install --directory --owner paretostream /data /kernels /secrets

COPY pyproject.toml README.md LICENSE ./
COPY service/ service/
COPY producer/ producer/
COPY deploy/make_token.py deploy/
RUN pip install --no-deps .

USER 10001
ENV PARETOSTREAM_KERNEL_CACHE=/kernels \
    XDG_CACHE_HOME=/data/cache \
    XDG_STATE_HOME=/data/state

# Containers start with compiled kernels. On another kind of CPU they compile again into /kernels.
RUN ["python", "-c", "from paretostream.sbb.learner import compile_kernels; compile_kernels()"]

EXPOSE 8000
ENTRYPOINT ["paretostream"]
CMD ["--help"]
