"""The benchmark suite. Run it with `python -m bench`; `docs/benchmarks.md` explains it.

A benchmark is a function in a `bench_*.py` file, which pytest finds and runs. It builds a `Trial`
for fastlife and one for a rival, and gives them to `record.race` with the `Row` for their ratio.

| Modules                           | Job                                                       |
|-----------------------------------|-----------------------------------------------------------|
| `harness`, `calls`, `boards`      | Timing trials in turn; the boards and their right answers |
| `scales`, `recorder`, `conftest`  | The three sizes of run; `record`; pytest's set-up         |
| `contenders`, `peers`, `programs` | The rivals: their list, those in Python, and the others   |
| `ceilings`                        | The most that this machine could do                       |
| `jobs`, `rank`, `fresh`, `memory` | Work that is measured in a process of its own             |
| `internals`                       | Every use of fastlife's private names                     |
| `results`, `markdown`             | What a run records, and how a row is printed              |
| `report`, `summary`, `charts`     | The pages and pictures that a run writes                  |
| `compare`                         | Two runs side by side                                     |
"""
