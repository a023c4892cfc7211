"""One question to a fresh model, through an agent's own client or an OpenAI-compatible endpoint.

calls        `ask`: the way in, under the run's token cap
clients      which client may be asked, and the person's consent
claude, codex, gemini, api, by_hand
             one client each; `process` runs those that are programs
prompt       a prompt from `prompts/*.txt`, its data and its schema
exchange     requests and answers; `failure` has the errors
reply_cache  replies that were paid for
"""
