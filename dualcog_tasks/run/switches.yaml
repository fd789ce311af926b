# How each model is told whether to think, on each server. docs/modes.md explains the fields.
# The first row that matches and has switches applies. A row with `only` alone just tells which mode a model has.

# Models with one mode
- {model: 'gpt-[34]|gpt-5[\d.]*-chat|claude-3(?![.-]7)|gemini-(1\.|2\.0)', only: instant}
- {model: 'qwen[-_]?2|qwen[-_]vl|qwen3-vl.*instruct|smolvlm|llava|idefics|paligemma', only: instant}
- {model: 'gpt-[\d.]+-pro', only: thinking, instant: {}, thinking: {}}
- model: 'gpt-5(-mini|-nano)?(-\d{4}-|$)'
  server: [openai, openrouter, litellm, compatible]
  only: thinking
  instant: {effort: minimal}
  thinking: {effort: low}
- {model: '(^|/)o\d(-|$)|gpt-5[\d.]*-codex|gpt-6[\d.]*-astra|gpt-6\.[12]-sol', only: thinking}
- {model: 'gemini.*-(pro|hydrogen|neon)|gemini-(3\.[7-9]|[4-9])', only: thinking}
- {model: 'claude-(fable|mythos|opus-5[.-][5-9]\b)|grok-(4\.[5-9]|[5-9])', only: thinking}
- {model: '(?<!non)(?<!no)(?<!non-)(?<!no-)-thinking|qvq', only: thinking}
- {model: qwen3-vl, server: ollama, only: thinking}

# Services with one switch for all their models
- server: [openrouter, ollama]
  <<: &effort {instant: {effort: none}, thinking: {effort: low}}
- {model: 'gpt-\d|(^|/)o\d', server: [openai, litellm, bedrock, compatible], <<: *effort}
- {model: 'claude|gemini', server: [anthropic, google, google-compatible, litellm], <<: *effort}
- {model: claude, server: bedrock, instant: {}, thinking: {effort: low}}  # Inspect cannot turn thinking off there
- {model: 'grok-(4\.[5-9]|[5-9])', server: xai, instant: {effort: low}, thinking: {effort: low}}

# The makers' own services. Qwen Plus, Flash and Max have no open weights, so any server of theirs is a gateway.
- model: 'qwen3[\d.]*-(vl-)?(plus|flash|max)'
  server: compatible
  <<: &dashscope
    instant: {body: {enable_thinking: false}}
    thinking: {body: {enable_thinking: true, thinking_budget: 4000}}
- {model: qwen, server: dashscope, <<: *dashscope}
- {server: dashscope, instant: {body: {enable_thinking: false}}, thinking: {body: {enable_thinking: true}}}
- server: [zai, xiaomi]
  <<: &typed {instant: {body: {thinking: {type: disabled}}}, thinking: {body: {thinking: {type: enabled}}}}
- {model: kimi, server: moonshot, fixed_temperature: true, <<: *typed}
- {model: intern-s1, server: intern, instant: {body: {thinking_mode: false}}, thinking: {body: {thinking_mode: true}}}

# Gateways to closed models
- model: 'claude|gemini|grok|x-ai/'
  server: compatible
  instant: {body: {reasoning: {enabled: false}}}
  thinking: {body: {reasoning: {enabled: true, effort: low}}}
- {model: mimo-v2-(omni|pro), server: compatible, <<: *typed}

# Open weights behind vLLM, SGLang or the like, where the switch is the chat template's
- model: 'kimi-k2\.[5-9]'
  server: [compatible, in-process]
  instant: {body: {chat_template_kwargs: {thinking: false}}}
  thinking: {body: {chat_template_kwargs: {thinking: true}}}
- model: 'qwen|vst-7b|spacethinker|spaceom|spacer|vilasr|^pro/|intern-s1|glm-(4\.[5-9]|[5-9])|gemma-?4|mimo-v2'
  server: [compatible, in-process]
  instant: {body: {chat_template_kwargs: {enable_thinking: false}}}
  thinking: {body: {chat_template_kwargs: {enable_thinking: true}}}
- model: internvl
  server: compatible
  instant: {prefill: "<think>\n</think>", body: {continue_final_message: true, add_generation_prompt: false}}
  thinking: &told {system_prefix: "First reason step by step between <think> and </think>. Then give the answer.\n\n"}
- {model: internvl, server: [template, in-process], instant: {}, thinking: *told}
