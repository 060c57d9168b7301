"""Choosing versions and an install order: comparison, early exits and recursion."""

from random import Random

from evalresearch.tasks.agentic.projects.project import Function, Project

_NAMES = ["app", "cli", "db", "http", "log"]


def _version(rng: Random) -> str:
    return f"{rng.randint(1, 2)}.{rng.choice([2, 9, 10])}.{rng.choice([0, 3, 12])}"


def _range(rng: Random) -> str:
    return rng.choice(["^", "^", "~", ""]) + _version(rng)


def _versions(rng: Random) -> list[str]:
    return [_version(rng) for _ in range(rng.randint(2, 5))]


def _graph(rng: Random) -> dict[str, list[str]]:
    later = {name: _NAMES[index + 1 :] for index, name in enumerate(_NAMES)}
    return {
        name: rng.sample(rest, min(len(rest), rng.randint(1, 2))) for name, rest in later.items()
    }


PROJECT = Project(
    "packages",
    lambda rng: {"WITHDRAWN": _versions(rng), "MISSING": rng.choice(["none", "missing", "?"])},
    (
        Function(
            "semver.compare(left, right)",
            "-1, 0 or 1 as the left version is older, equal or newer. Its three parts are numbers.",
            lambda rng, _: [_version(rng), _version(rng)],
            """
            a, b = ([«a¦int(part)¦part» for part in text.split(".")] for text in (left, right))
            for index in range(«b¦3¦2»):
                if a[index] != b[index]:
                    return -1 if a[index] < b[index] else 1
            return 0
            """,
            """
            const [a, b] = [left, right].map((text) => text.split(".")«a¦.map(Number)¦»);
            for (let index = 0; index < «b¦3¦2»; index++) {
              if (a[index] !== b[index]) return a[index] < b[index] ? -1 : 1;
            }
            return 0;
            """,
        ),
        Function(
            "semver.allows(wanted, version)",
            '"^1.2.3" allows that version and newer ones with the same first part, "~1.2.3" those '
            "with the same first two, and a bare version only itself.",
            lambda rng, _: [_range(rng), _version(rng)],
            """
            if wanted[0] not in "^~":
                return wanted == version
            base, fixed = wanted[1:], «a¦1 if wanted[0] == "^" else 2¦1»
            same = base.split(".")[:fixed] == version.split(".")[:fixed]
            return same «b¦and¦or» compare(version, base) «c¦>=¦>» 0
            """,
            """
            if (!"^~".includes(wanted[0])) return wanted === version;
            const base = wanted.slice(1), fixed = «a¦wanted[0] === "^" ? 1 : 2¦1»;
            const head = (text) => text.split(".").slice(0, fixed).join(".");
            return head(base) === head(version) «b¦&&¦||» compare(version, base) «c¦>=¦>» 0;
            """,
        ),
        Function(
            "resolver.newest(wanted, versions)",
            "The newest allowed version that is not WITHDRAWN, or else MISSING.",
            lambda rng, _: [_range(rng), _versions(rng)],
            """
            best = None
            for version in versions:
                if version in config.WITHDRAWN:
                    «a¦continue¦break»
                if semver.allows(wanted, version):
                    if best is None or semver.compare(«b¦version, best¦best, version») > 0:
                        best = version
            return best or config.MISSING
            """,
            """
            let best = null;
            for (const version of versions) {
              if (config.WITHDRAWN.includes(version)) «a¦continue¦break»;
              if (!semver.allows(wanted, version)) continue;
              if (!best || semver.compare(«b¦version, best¦best, version») > 0) best = version;
            }
            return best || config.MISSING;
            """,
        ),
        Function(
            "resolver.order(graph, root)",
            "root and all that it needs, once each and after its own needs, which are visited as "
            "listed. The graph has no cycles.",
            lambda rng, _: [_graph(rng), rng.choice(_NAMES[:3])],
            """
            done = []

            def visit(name):
                if «a¦name in done¦done and done[-1] == name»:
                    return
                for need in graph[name]«b¦¦[:1]»:
                    visit(need)
                done.«c¦append(¦insert(0, »name)

            visit(root)
            return done
            """,
            """
            const done = [];
            const visit = (name) => {
              if («a¦done.includes(name)¦done[done.length - 1] === name») return;
              for (const need of graph[name]«b¦¦.slice(0, 1)») visit(need);
              done.«c¦push¦unshift»(name);
            };
            visit(root);
            return done;
            """,
        ),
        Function(
            "install.plan(graph, wanted, versions)",
            'The steps that install "app", each as "name@version". All packages are released '
            "together, so each takes its newest allowed version from the same list.",
            lambda rng, _: [_graph(rng), {name: _range(rng) for name in _NAMES}, _versions(rng)],
            """
            names = resolver.order(graph, "app")
            return [n + "@" + resolver.newest(wanted[«a¦n¦"app"»], versions) for n in names]
            """,
            """
            const names = resolver.order(graph, "app");
            return names.map((n) => n + "@" + resolver.newest(wanted[«a¦n¦"app"»], versions));
            """,
        ),
    ),
)
