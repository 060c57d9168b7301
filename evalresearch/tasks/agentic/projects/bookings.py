"""Free time in a diary: parsing, intervals and their boundaries."""

from random import Random

from evalresearch.tasks.agentic.projects.project import Function, Project


def _spans(rng: Random) -> list[list[int]]:
    starts = [rng.randint(14, 38) * 30 for _ in range(rng.randint(1, 4))]
    return [[start, start + rng.choice([30, 60, 90, 180])] for start in starts]


def _clock(minutes: int) -> str:
    return f"{(minutes // 60 - 1) % 12 + 1}:{minutes % 60:02}{'am' if minutes < 720 else 'pm'}"


PROJECT = Project(
    "bookings",
    lambda rng: {"OPENS": rng.randint(15, 19) * 30, "CLOSES": rng.randint(32, 37) * 30},
    (
        Function(
            "clock.parse(text)",
            'Minutes since midnight for a time such as "9:05am". Noon is "12:00pm".',
            lambda rng, _: [
                _clock(rng.choice([0, 720, rng.randint(1, 22) * 60]) + rng.randrange(60))
            ],
            """
            hour, minute = map(int, text[:-2].split(":"))
            hour = hour«a¦ % 12¦» + (12 if text.endswith("«b¦pm¦PM»") else 0)
            return hour * 60 + minute
            """,
            """
            let [hour, minute] = text.slice(0, -2).split(":").map(Number);
            hour = hour«a¦ % 12¦» + (text.endsWith("«b¦pm¦PM»") ? 12 : 0);
            return hour * 60 + minute;
            """,
        ),
        Function(
            "clock.show(minutes)",
            'A 24-hour time with two digits in each part, such as "09:05".',
            lambda rng, _: [rng.randrange(288) * 5],
            """
            hour = str(«a¦minutes // 60¦(minutes + 30) // 60»).rjust(2, "0")
            return hour + ":" + str(minutes % 60).«b¦rjust¦ljust»(2, "0")
            """,
            """
            const hour = String(Math.«a¦floor¦round»(minutes / 60)).padStart(2, "0");
            return hour + ":" + String(minutes % 60).«b¦padStart¦padEnd»(2, "0");
            """,
        ),
        Function(
            "ranges.merge(spans)",
            "Join [start, end] spans that overlap or touch. They come in any order and go out in "
            "order of time.",
            lambda rng, _: [_spans(rng)],
            """
            merged = []
            for start, end in sorted(spans, key=lambda span: span[«a¦0¦1»]):
                if merged and start «b¦<=¦<» merged[-1][1]:
                    merged[-1][1] = «c¦max(merged[-1][1], end)¦end»
                else:
                    merged.append([start, end])
            return merged
            """,
            """
            const merged = [];
            for (const [start, end] of [...spans].sort((a, b) => «a¦a[0] - b[0]¦a[1] - b[1]»)) {
              const last = merged[merged.length - 1];
              if (last && start «b¦<=¦<» last[1]) last[1] = «c¦Math.max(last[1], end)¦end»;
              else merged.push([start, end]);
            }
            return merged;
            """,
        ),
        Function(
            "ranges.gaps(spans)",
            "The non-empty spans between OPENS and CLOSES that none of the given ones covers.",
            lambda rng, _: [_spans(rng)],
            """
            free, cursor = [], config.OPENS
            for start, end in merge(spans):
                stop = «a¦min(start, config.CLOSES)¦start»
                if stop > cursor:
                    free.append([cursor, stop])
                cursor = «b¦max(cursor, end)¦end»
            if cursor «c¦<¦!=» config.CLOSES:
                free.append([cursor, config.CLOSES])
            return free
            """,
            """
            const free = [];
            let cursor = config.OPENS;
            for (const [start, end] of merge(spans)) {
              const stop = «a¦Math.min(start, config.CLOSES)¦start»;
              if (stop > cursor) free.push([cursor, stop]);
              cursor = «b¦Math.max(cursor, end)¦end»;
            }
            if (cursor «c¦<¦!==» config.CLOSES) free.push([cursor, config.CLOSES]);
            return free;
            """,
        ),
        Function(
            "diary.offers(meetings, length)",
            "The 24-hour start of each gap between meetings that holds at least length minutes.",
            lambda rng, _: [
                [list(map(_clock, span)) for span in _spans(rng)],
                rng.randint(1, 4) * 30,
            ],
            """
            busy = [[clock.parse(start), clock.parse(end)] for start, end in meetings]
            fits = [gap for gap in ranges.gaps(busy) if gap[1] - gap[0] «a¦>=¦>» length]
            return [clock.show(gap[«b¦0¦1»]) for gap in fits]
            """,
            """
            const busy = meetings.map(([start, end]) => [clock.parse(start), clock.parse(end)]);
            const fits = ranges.gaps(busy).filter((gap) => gap[1] - gap[0] «a¦>=¦>» length);
            return fits.map((gap) => clock.show(gap[«b¦0¦1»]));
            """,
        ),
    ),
)
