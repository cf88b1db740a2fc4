# With no key, only the built-in checks run. To have a model judge the rest, set ANTHROPIC_API_KEY,
# OPENAI_API_KEY or XAI_API_KEY, or declare a local server:
#
# seats:
#   local: {api: chat, base_url: "http://127.0.0.1:11434/v1", model: my-model}

documents: [README.md]
# The investigation needs a model. Name it to run it: investigate check research/investigations.json
exclude: [research]
