"""What every stage shares.

records                the data that passes between stages
lessons                a lesson's id, JSON and committed record
workspace              the person, the config and the repository of a run
known_agents           where each agent keeps its logs and memory
config, store          settings, and the files that retro keeps
git                    every git command
text, markdown, shell  the one way to split or parse each
redact                 finding private text, and taking it out
errors                 the one error that people are shown
"""
