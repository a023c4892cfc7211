"""From sessions to lessons.

reading      which sessions a sweep reads, and from which line
extraction   which model reads which session, and what that costs
llm/         the retrospective by a model
builtin/     lessons with no model; `themes` groups what the person keeps saying
reviews      review threads as evidence
merge        when two lessons are one, and their rank
spotlight, day
             what `spotlight` and `--thorough` add
queue/       sessions that wait for a model
traces/      counts that outlive the logs
"""
