"""Read finished runs, score them again and report on them, and audit datasets for shortcuts.

`commands` is the way in. `runs` reads the files, `rescoring` scores them, and `terminal` and `report` show the result.
`flights` does the same for missions. `baselines` holds the built-in models, which `audit` tries on a dataset.
"""
