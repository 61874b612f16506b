#!/bin/sh
# Leaves llama.cpp in FOLDER/llama and a small chat model as FOLDER/smol.gguf, unless they are there already.
# Needs micromamba and python3, and downloads about 400 MB.
set -eu
folder=${1:?usage: set-up.sh FOLDER}
here=$(dirname "$0")

if [ ! -x "$folder/llama/bin/llama-server" ]; then
    micromamba create --yes --quiet --prefix "$folder/llama" --channel conda-forge 'llama.cpp=9222=cpu*'
fi
if [ ! -f "$folder/smol.gguf" ]; then
    python3 -m venv "$folder/python"
    "$folder/python/bin/pip" install --quiet --requirement "$here/requirements.txt"
    HF_HUB_DISABLE_TELEMETRY=1 "$folder/python/bin/python" "$here/make_gguf.py" "$folder/smol.partial"
    mv "$folder/smol.partial" "$folder/smol.gguf"
fi
