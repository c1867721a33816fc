"""The entry point. The hook is sent on before click, which is slow to import, is loaded."""

import sys


def main() -> int:
    if sys.argv[1:] == ["hook"]:
        from cmdguard.hosts.hook import main as answer_hook

        return answer_hook()
    from cmdguard.cli.main import main as run_command

    return run_command()


if __name__ == "__main__":
    sys.exit(main())
