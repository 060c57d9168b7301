"""Words that families fill their templates with. None is a part of another in its list."""

NAMES = (
    "Alice", "Bruno", "Carla", "David", "Elena", "Felix", "Grace", "Hugo", "Irene", "James",
    "Karen", "Liam", "Maria", "Nadia", "Oscar", "Priya", "Quinn", "Rosa", "Simon", "Tara",
    "Umar", "Vera", "Walter", "Xenia", "Yusuf", "Zoe", "Amir", "Bella", "Chen", "Diana",
    "Emil", "Fatima", "George", "Hannah", "Ivan", "Julia", "Kofi", "Laura", "Mateo", "Nina",
)  # fmt: skip
CITIES = (
    "Berlin", "Boston", "Cairo", "Denver", "Dublin", "Lima", "Lisbon", "London", "Madrid", "Oslo",
    "Paris", "Rome", "Seoul", "Sydney", "Tokyo", "Vienna",
)  # fmt: skip
GOODS = (
    "tea", "rice", "soap", "paper", "sugar", "coffee", "flour", "salt", "chalk", "glue", "pasta",
    "honey",
)  # fmt: skip
DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
