"""Laying out notices: a quoting state machine, case, and lengths that are off by one."""

from random import Random

from evalresearch.tasks.agentic.projects.project import Function, Project

_WORDS = str.split("the of and River market OPENS at noon bridge repairs new Library hours in May")


def _phrase(rng: Random, most: int = 7) -> str:
    return " ".join(rng.choices(_WORDS, k=rng.randint(1, most)))


def _row(rng: Random) -> str:
    body = rng.choice(["{0} {1}", '"{0}, {1}"', '"{0} ""{1}"""', ""])
    return f"{_phrase(rng)},{body.format(_phrase(rng, 4), _phrase(rng, 3))}"


PROJECT = Project(
    "notices",
    lambda rng: {
        "WIDTH": rng.randint(12, 20),
        "SMALL": rng.sample(["the", "of", "and", "at", "in"], 3),
    },
    (
        Function(
            "rows.fields(line)",
            "Split a line of CSV, keeping empty fields. Inside quotes a comma is text, and two "
            "quotes stand for one.",
            lambda rng, _: [_row(rng)],
            """
            found, current, quoted, previous = [], "", False, ""
            for char in line:
                if char == '"':
                    if previous == '"' and «a¦not quoted¦quoted»:
                        current += char
                    quoted = not quoted
                elif char == ","«b¦ and not quoted¦»:
                    found.append(current)
                    current = ""
                else:
                    current += char
                previous = char
            return found + [current]«c¦¦ if current else found»
            """,
            """
            const found = [];
            let current = "", quoted = false, previous = "";
            for (const char of line) {
              if (char === '"') {
                if (previous === '"' && «a¦!¦»quoted) current += char;
                quoted = !quoted;
              } else if (char === ","«b¦ && !quoted¦») {
                found.push(current);
                current = "";
              } else current += char;
              previous = char;
            }
            return «c¦[...found, current]¦current ? [...found, current] : found»;
            """,
        ),
        Function(
            "style.title(phrase)",
            "Each word with a capital and the rest in lower case, but SMALL words all in lower "
            "case unless they come first.",
            lambda rng, _: [_phrase(rng)],
            """
            words = phrase«a¦.lower()¦».split(" ")
            for index, word in enumerate(words):
                if «b¦index == 0 or ¦»word not in config.SMALL:
                    words[index] = word[:1].upper() + word[1:]
            return " ".join(words)
            """,
            """
            const words = phrase«a¦.toLowerCase()¦».split(" ");
            words.forEach((word, index) => {
              if («b¦index === 0 || ¦»!config.SMALL.includes(word)) {
                words[index] = word.slice(0, 1).toUpperCase() + word.slice(1);
              }
            });
            return words.join(" ");
            """,
        ),
        Function(
            "style.shorten(phrase)",
            'A phrase longer than WIDTH is cut so that, with "..." added, it is exactly that long.',
            lambda rng, _: [_phrase(rng)],
            """
            if len(phrase) «a¦<=¦<» config.WIDTH:
                return phrase
            return phrase[: config.WIDTH«b¦ - 3¦»] + "..."
            """,
            """
            if (phrase.length «a¦<=¦<» config.WIDTH) return phrase;
            return phrase.slice(0, config.WIDTH«b¦ - 3¦») + "...";
            """,
        ),
        Function(
            "layout.wrap(phrase)",
            "Fill lines of at most WIDTH characters with whole words. No text gives no lines.",
            lambda rng, _: [_phrase(rng, 10)],
            """
            lines = []
            for word in phrase.split():
                if lines and len(lines[«a¦-1¦0»])«b¦ + 1¦» + len(word) <= config.WIDTH:
                    lines[-1] += " " + word
                else:
                    lines.append(word)
            return lines
            """,
            """
            const lines = [];
            for (const word of phrase.split(" ").filter(Boolean)) {
              const last = lines.length - 1;
              if (last >= 0 && lines[«a¦last¦0»].length«b¦ + 1¦» + word.length <= config.WIDTH) {
                lines[last] += " " + word;
              } else lines.push(word);
            }
            return lines;
            """,
        ),
        Function(
            "layout.notice(line)",
            "A CSV line of heading and body as lines: the heading as a shortened title, a rule of "
            "the same length, and the wrapped body.",
            lambda rng, _: [_row(rng)],
            """
            cells = rows.fields(line)
            heading = style.shorten(style.title(cells[0]))
            return [heading, "=" * len(«a¦heading¦cells[0]»), *wrap(cells[1])]
            """,
            """
            const cells = rows.fields(line);
            const heading = style.shorten(style.title(cells[0]));
            return [heading, "=".repeat(«a¦heading¦cells[0]».length), ...wrap(cells[1])];
            """,
        ),
    ),
)
