"""Tiny checkpoints of real architectures, with random weights and a tokenizer of single bytes.

The Qwen models get their real chat templates, which TRL ships. The others get short ones of the same habits.
"""

from importlib.resources import files

SPECIAL = [
    *("<|endoftext|>", "<|im_start|>", "<|im_end|>", "<|vision_start|>", "<|vision_end|>", "<|image_pad|>"),
    *("<|video_pad|>", "<|image|>", "<|video|>", "<|begin_of_image|>", "<|end_of_image|>", "<|begin_of_video|>"),
    *("<|end_of_video|>", "<image>", "<video>", "<img>", "</img>", "<IMG_CONTEXT>"),
]
TEXT = {
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "max_position_embeddings": 8192,
}
VISION = {"hidden_size": 16, "intermediate_size": 16, "depth": 1, "num_heads": 2, "out_hidden_size": 32}
SMALL = {"shortest_edge": 32 * 32, "longest_edge": 96 * 96}


def template(picture, *, pictures_first=False, system=True, ending=""):
    parts = "m.content | sort(attribute='type')" if pictures_first else "m.content"
    return (
        f"{{% for m in messages if {str(system).lower()} or m.role != 'system' %}}<|im_start|>{{{{ m.role }}}}\n"
        f"{{% if m.content is string %}}{{{{ m.content }}}}{{% else %}}{{% for p in {parts} %}}"
        f"{{% if p.type == 'image' %}}{picture}{{% elif p.type == 'video' %}}<video>{{% else %}}{{{{ p.text }}}}"
        "{% endif %}{% endfor %}{% endif %}<|im_end|>\n{% endfor %}"
        f"{{% if add_generation_prompt %}}<|im_start|>assistant\n{ending}{{% endif %}}"
    )


def real_template(name):
    return files("trl").joinpath(f"chat_templates/{name}.jinja").read_text()


def tokenizer():
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    inner = Tokenizer(models.BPE({letter: number for number, letter in enumerate(alphabet)}, []))
    inner.pre_tokenizer, inner.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    named = {"start_image_token": "<img>", "end_image_token": "</img>", "context_image_token": "<IMG_CONTEXT>"}
    made = PreTrainedTokenizerFast(
        tokenizer_object=inner, eos_token="<|im_end|>", pad_token="<|endoftext|>", extra_special_tokens=named
    )
    made.add_tokens(SPECIAL, special_tokens=True)
    made.add_tokens(["<think>", "</think>"])
    return made


def _qwen(kind, words, chat_template):
    import transformers as t

    ids = {f"{name}_token_id": words.convert_tokens_to_ids(f"<|{name}_pad|>") for name in ("image", "video")}
    ids |= {f"vision_{n}_token_id": words.convert_tokens_to_ids(f"<|vision_{n}|>") for n in ("start", "end")}
    text = TEXT | {"vocab_size": len(words), "rope_parameters": {"rope_type": "default", "mrope_section": [2, 3, 3]}}
    if kind == "qwen2_vl":
        vision = {"embed_dim": 16, "hidden_size": 32, "depth": 1, "num_heads": 2}
        config = t.Qwen2VLConfig(text_config=text, vision_config=vision, **ids)
        parts = t.Qwen2VLImageProcessor(size=SMALL), words, t.Qwen2VLVideoProcessor()
        return config, t.Qwen2VLProcessor(*parts, chat_template=chat_template or real_template("qwen2_5_vl"))
    text, vision = text | {"head_dim": 16}, VISION | {"num_position_embeddings": 16}
    if kind == "qwen3_5":
        text["rope_parameters"] |= {"partial_rotary_factor": 1.0}
        config = t.Qwen3_5Config(text_config=text | {"layer_types": ["full_attention"]}, vision_config=vision, **ids)
    else:
        config = t.Qwen3VLConfig(text_config=text, vision_config=vision | {"deepstack_visual_indexes": [0]}, **ids)
    parts = t.Qwen2VLImageProcessor(size=SMALL, patch_size=16), words, t.Qwen3VLVideoProcessor()
    own = real_template("qwen3_5_think" if kind == "qwen3_5" else "qwen3_vl")
    return config, t.Qwen3VLProcessor(*parts, chat_template=chat_template or own)


def _glm(_, words, chat_template):
    import transformers as t

    ids = {f"{name}_token_id": words.convert_tokens_to_ids(f"<|{name}|>") for name in ("image", "video")}
    for name in ("image", "video"):
        ids[f"{name}_start_token_id"] = words.convert_tokens_to_ids(f"<|begin_of_{name}|>")
        ids[f"{name}_end_token_id"] = words.convert_tokens_to_ids(f"<|end_of_{name}|>")
    rope = {"rope_type": "default", "mrope_section": [1, 1, 2], "partial_rotary_factor": 0.5}
    text = TEXT | {"vocab_size": len(words), "rope_parameters": rope, "pad_token_id": None}
    config = t.Glm4vConfig(text_config=text, vision_config=VISION, **ids)
    ending = "{% if enable_thinking is false %}<think></think>{% endif %}"
    own = template("<|begin_of_image|><|image|><|end_of_image|>", ending=ending)
    parts = t.Glm4vImageProcessor(size=SMALL), words, t.Glm4vVideoProcessor()
    return config, t.Glm4vProcessor(*parts, chat_template=chat_template or own)


def _llava(_, words, chat_template):
    import transformers as t

    size, grid = {"height": 28, "width": 28}, [[28, 28]]
    vision = {"model_type": "siglip_vision_model", "image_size": 28, "patch_size": 14, "vision_use_head": False}
    config = t.LlavaOnevisionConfig(
        vision_config=vision | TEXT,
        text_config=TEXT | {"model_type": "qwen2", "vocab_size": len(words)},
        image_grid_pinpoints=grid,
        **{f"{name}_token_index": words.convert_tokens_to_ids(f"<{name}>") for name in ("image", "video")},
    )
    return config, t.LlavaOnevisionProcessor(
        t.LlavaOnevisionImageProcessor(size=size, image_grid_pinpoints=grid),
        words,
        t.LlavaOnevisionVideoProcessor(size=size),
        num_image_tokens=4,
        vision_feature_select_strategy="full",
        chat_template=chat_template or template("<image>", pictures_first=True),
    )


def _internvl(_, words, chat_template):
    import transformers as t

    size = {"height": 28, "width": 28}
    words.video_token = "<video>"
    words.init_kwargs["video_token"] = "<video>"
    config = t.InternVLConfig(
        vision_config={k: v for k, v in TEXT.items() if "key_value" not in k} | {"image_size": 28, "patch_size": 14},
        text_config=TEXT | {"model_type": "qwen2", "vocab_size": len(words)},
        image_token_id=words.convert_tokens_to_ids("<IMG_CONTEXT>"),
        image_seq_length=1,
    )
    parts = t.GotOcr2ImageProcessor(size=size), words, t.InternVLVideoProcessor(size=size)
    own = template("<IMG_CONTEXT>\n")
    return config, t.InternVLProcessor(*parts, image_seq_length=1, chat_template=chat_template or own)


def write_checkpoint(folder, kind, *, seed=0, chat_template=None, context=None):
    import torch
    from transformers import AutoModelForImageTextToText

    words = tokenizer()
    make = {"glm4v": _glm, "llava_onevision": _llava, "internvl": _internvl}.get(kind, _qwen)
    config, processor = make(kind, words, chat_template)
    config.text_config.initializer_range = 0.5  # so that the reply depends on the pictures
    config.text_config.max_position_embeddings = context or TEXT["max_position_embeddings"]
    torch.manual_seed(seed)
    model = AutoModelForImageTextToText.from_config(config)
    model.generation_config.eos_token_id = words.eos_token_id
    model.generation_config.suppress_tokens = [n for n in range(256, len(words)) if n != words.eos_token_id]
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder


def watch_processor(monkeypatch, folder):
    """Gives a list that gets (text, pictures) for each request that reaches the checkpoint's class of processor."""
    import torch
    from torchvision.transforms.functional import to_pil_image
    from transformers import AutoProcessor
    from transformers.image_utils import make_flat_list_of_images

    cls, seen = type(AutoProcessor.from_pretrained(folder)), []
    call, token = cls.__call__, AutoProcessor.from_pretrained(folder).image_token

    def watched(self, images=None, text=None, **more):
        left = make_flat_list_of_images(self.image_processor.fetch_images(images)) if images else []
        left = [to_pil_image(image) if isinstance(image, torch.Tensor) else image for image in left]
        for one in [text] if isinstance(text, str) else text:
            seen.append((one, left[: one.count(token)]))
            left = left[one.count(token) :]
        assert not left
        return call(self, images=images, text=text, **more)

    monkeypatch.setattr(cls, "__call__", watched)
    return seen


def script_replies(monkeypatch, folder, text, *, finished=True):
    """Makes the checkpoint's class of model write `text`, and then stop, or go on with spaces to its limit."""
    import torch
    import transformers

    words = tokenizer()
    cls = getattr(transformers, transformers.AutoConfig.from_pretrained(folder).architectures[0])

    def generate(self, input_ids, max_new_tokens, **_):
        new = words.encode(text) + ([words.eos_token_id] if finished else words.encode(" " * max_new_tokens))
        return torch.cat([input_ids, torch.tensor([new[:max_new_tokens]] * len(input_ids))], dim=1)

    monkeypatch.setattr(cls, "generate", generate)
