"""Downloads SmolLM2-135M-Instruct and saves it, at the given path, in the format that llama.cpp reads."""

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes
import numpy as np
from huggingface_hub import snapshot_download
from safetensors import deserialize

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
Keys = gguf.Keys
INTEGER_SETTINGS = {
    Keys.LLM.BLOCK_COUNT: "num_hidden_layers",
    Keys.LLM.CONTEXT_LENGTH: "max_position_embeddings",
    Keys.LLM.EMBEDDING_LENGTH: "hidden_size",
    Keys.LLM.FEED_FORWARD_LENGTH: "intermediate_size",
    Keys.Attention.HEAD_COUNT: "num_attention_heads",
    Keys.Attention.HEAD_COUNT_KV: "num_key_value_heads",
}
FLOAT_SETTINGS = {Keys.Attention.LAYERNORM_RMS_EPS: "rms_norm_eps", Keys.Rope.FREQ_BASE: "rope_theta"}


def write_settings(writer, config):
    for key, name in INTEGER_SETTINGS.items():
        writer.add_uint32(key.format(arch="llama"), config[name])
    for key, name in FLOAT_SETTINGS.items():
        writer.add_float32(key.format(arch="llama"), config[name])


def write_vocabulary(writer, folder):
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    by_id = dict(sorted((number, token) for token, number in tokenizer["model"]["vocab"].items()))
    kinds = dict.fromkeys(by_id, gguf.TokenType.NORMAL)
    kinds.update((added["id"], gguf.TokenType.CONTROL) for added in tokenizer["added_tokens"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(list(by_id.values()))
    writer.add_token_types(list(kinds.values()))
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)


def write_weights(writer, folder, config):
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, stored in deserialize((folder / "model.safetensors").read_bytes()):
        weights = np.frombuffer(stored["data"], ml_dtypes.bfloat16).astype(np.float32).reshape(stored["shape"])
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # The two libraries lay out a head's rotated pairs differently: as halves, and interleaved.
            halves = weights.reshape(-1, 2, head_size // 2, config["hidden_size"])
            weights = halves.transpose(0, 2, 1, 3).reshape(weights.shape)
        kind = gguf.GGMLQuantizationType.F32 if weights.ndim == 1 else gguf.GGMLQuantizationType.Q8_0
        writer.add_tensor(names.get_name(name, [".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)


def convert(destination):
    folder = Path(snapshot_download(MODEL, allow_patterns=FILES))
    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(destination, "llama")
    write_settings(writer, config)
    write_vocabulary(writer, folder)
    write_weights(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


convert(sys.argv[1])
