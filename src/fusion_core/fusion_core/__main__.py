"""The `fusion` command."""

from fusion_core.cli.align import align
from fusion_core.cli.bag import bag
from fusion_core.cli.bench import bench
from fusion_core.cli.common import make_app, run_app
from fusion_core.cli.doctor import doctor
from fusion_core.cli.run import run
from fusion_core.cli.simulate import simulate
from fusion_core.cli.triage import triage

app = make_app(
    "See with two sensors when one cannot: run rigs offline.", [run, triage, doctor, align, bag, simulate, bench]
)


def main() -> None:
    run_app(app)


if __name__ == "__main__":
    main()
