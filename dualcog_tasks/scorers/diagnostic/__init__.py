"""The diagnostic reading: what the model meant, with every repair named. It never sees the gold answer.

Start at `reading.read_diagnostic`. It cleans the text (`cleanup`), finds the JSON in it (`spans`), and hands the JSON
or the prose to the task's reader: `image`, `behavior` or `visibility`. `notes` lists the repairs and the reasons to
abstain. The other modules find one kind of thing each, such as options, boxes or times.
"""
