"""A league table: shared state, swapped arguments, sort keys and ties."""

from random import Random

from evalresearch.tasks.agentic.projects.project import Function, Project

_TEAMS = ["Ash", "Birch", "Cedar", "Elm"]


def _results(rng: Random) -> list[str]:
    pairs = [rng.sample(_TEAMS, 2) for _ in range(rng.randint(1, 4))]
    goals = [0, 0, 1, 1, 2, 3, 11]
    return [f"{home} {rng.choice(goals)}-{rng.choice(goals)} {away}" for home, away in pairs]


PROJECT = Project(
    "league",
    lambda rng: {
        "WIN": rng.randint(3, 5),
        "DRAW": rng.randint(1, 2),
        "BONUS_GOALS": rng.randint(2, 3),
    },
    (
        Function(
            "scoring.parse(line)",
            'Read "Ash 2-1 Elm" as [home, home goals, away, away goals].',
            lambda rng, _: [_results(rng)[0]],
            """
            home, score, away = line.split(" ")
            goals = «a¦score.split("-")¦[score[0], score[-1]]»
            return [home, int(goals[0]), away, int(goals[«b¦1¦0»])]
            """,
            """
            const [home, score, away] = line.split(" ");
            const goals = «a¦score.split("-")¦[score[0], score[score.length - 1]]»;
            return [home, Number(goals[0]), away, Number(goals[«b¦1¦0»])];
            """,
        ),
        Function(
            "scoring.points(scored, conceded)",
            "WIN, DRAW or nothing, plus one, whatever the result, for BONUS_GOALS goals or more.",
            lambda rng, _: [rng.randint(0, 5), rng.randint(0, 5)],
            """
            bonus = 1 if scored «a¦>=¦==» config.BONUS_GOALS else 0
            if scored «b¦>¦>=» conceded:
                return config.WIN + bonus
            return «c¦(¦»config.DRAW if scored == conceded else 0«c¦)¦» + bonus
            """,
            """
            const bonus = scored «a¦>=¦===» config.BONUS_GOALS ? 1 : 0;
            if (scored «b¦>¦>=» conceded) return config.WIN + bonus;
            return «c¦(¦»scored === conceded ? config.DRAW : 0«c¦)¦» + bonus;
            """,
        ),
        Function(
            "records.tally(lines)",
            "Each team's [points, goal difference] over all results.",
            lambda rng, _: [_results(rng)],
            """
            teams, empty = {}, [0, 0]
            for line in lines:
                home, first, away, second = scoring.parse(line)
                sides = [(home, first, second), (away, «a¦second, first¦first, second»)]
                for team, scored, conceded in sides:
                    row = teams.setdefault(team, «b¦list(empty)¦empty»)
                    row[0] += scoring.points(scored, conceded)
                    row[1] «c¦+=¦=» scored - conceded
            return teams
            """,
            """
            const teams = {}, empty = [0, 0];
            for (const line of lines) {
              const [home, first, away, second] = scoring.parse(line);
              const sides = [[home, first, second], [away, «a¦second, first¦first, second»]];
              for (const [team, scored, conceded] of sides) {
                const row = teams[team] || (teams[team] = «b¦[...empty]¦empty»);
                row[0] += scoring.points(scored, conceded);
                row[1] «c¦+=¦=» scored - conceded;
              }
            }
            return teams;
            """,
        ),
        Function(
            "table.standings(lines)",
            "[place, team] by most points, then best goal difference, then name. Teams level on "
            "both figures share a place, and the places after them are skipped: 1, 2, 2, 4.",
            lambda rng, _: [_results(rng)],
            """
            teams = records.tally(lines)
            order = sorted(teams, key=lambda t: (-teams[t][0], «a¦-¦»teams[t][1], t))
            places = []
            for index, team in enumerate(order):
                if index and teams[team]«b¦¦[0]» == teams[order[index - 1]]«b¦¦[0]»:
                    place = places[-1][0]
                else:
                    place = «c¦index + 1¦places[-1][0] + 1 if index else 1»
                places.append([place, team])
            return places
            """,
            """
            const teams = records.tally(lines);
            const order = Object.keys(teams).sort().sort(
              (a, b) => teams[b][0] - teams[a][0] || teams[«a¦b¦a»][1] - teams[«a¦a¦b»][1]
            );
            const places = [];
            order.forEach((team, index) => {
              const above = teams[order[index - 1]];
              let place = «c¦index + 1¦index ? places[index - 1][0] + 1 : 1»;
              if (above && above[0] === teams[team][0]«b¦ && above[1] === teams[team][1]¦») {
                place = places[index - 1][0];
              }
              places.push([place, team]);
            });
            return places;
            """,
        ),
    ),
)
