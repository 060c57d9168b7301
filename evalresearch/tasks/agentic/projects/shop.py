"""Prices in whole cents: thresholds, rounding and the order of steps."""

from random import Random
from typing import Any

from evalresearch.tasks.agentic.projects.project import Constants, Function, Project


def _cart(rng: Random, config: Constants) -> list[dict[str, Any]]:
    counts = [1, 2, 3, config["BULK_COUNT"], config["BULK_COUNT"] + 2]
    return [
        {
            "cents": rng.randint(95, 1500),
            "count": rng.choice(counts),
            "grams": rng.randint(1, 9) * 50,
        }
        for _ in range(rng.randint(1, 3))
    ]


def _coupon(rng: Random) -> dict[str, Any] | None:
    return rng.choice([None, {"percent": rng.randint(5, 40)}, {"cents": rng.randint(2, 40) * 100}])


PROJECT = Project(
    "shop",
    lambda rng: {
        "BULK_COUNT": rng.randint(4, 8),
        "BULK_PERCENT": rng.randint(5, 20),
        "FREE_SHIPPING_CENTS": rng.randint(30, 80) * 100,
        "CENTS_PER_KILO": rng.randint(20, 60) * 10,
        "TAX_PERCENT": rng.randint(6, 23),
    },
    (
        Function(
            "money.percent(cents, rate)",
            "rate percent of an amount, to the nearest cent. Halves round up.",
            lambda rng, _: [rng.choice([rng.randint(1, 5000), rng.randint(1, 99) * 10]), 15],
            "return (cents * rate«a¦ + 50¦») // 100",
            "return Math.floor((cents * rate«a¦ + 50¦») / 100);",
        ),
        Function(
            "pricing.subtotal(cart)",
            "The sum of all lines. A line of BULK_COUNT or more gets BULK_PERCENT off.",
            lambda rng, config: [_cart(rng, config)],
            """
            total = 0
            for line in cart:
                cost = line["cents"] * line["count"]
                if line["count"] «a¦>=¦>» config.BULK_COUNT:
                    cost -= money.percent(«b¦cost¦line["cents"]», config.BULK_PERCENT)
                total «c¦+=¦=» cost
            return total
            """,
            """
            let total = 0;
            for (const line of cart) {
              let cost = line.cents * line.count;
              if (line.count «a¦>=¦>» config.BULK_COUNT) {
                cost -= money.percent(«b¦cost¦line.cents», config.BULK_PERCENT);
              }
              total «c¦+=¦=» cost;
            }
            return total;
            """,
        ),
        Function(
            "pricing.discounted(cents, coupon)",
            "The amount after a coupon, if any, of some percent or cents off. Never below zero.",
            lambda rng, _: [rng.randint(100, 4000), _coupon(rng)],
            """
            if not coupon:
                return cents
            if "percent" in coupon:
                return «a¦cents - ¦»money.percent(cents, coupon["percent"])
            return «b¦max(0, ¦abs(»cents - coupon["cents"])
            """,
            """
            if (!coupon) return cents;
            if ("percent" in coupon) return «a¦cents - ¦»money.percent(cents, coupon.percent);
            return Math.«b¦max(0, ¦abs(»cents - coupon.cents);
            """,
        ),
        Function(
            "checkout.shipping(cart, cents)",
            "Free from FREE_SHIPPING_CENTS up; otherwise CENTS_PER_KILO for each started kilo of "
            "the whole cart. A line's grams are for one item.",
            lambda rng, config: [
                _cart(rng, config),
                config["FREE_SHIPPING_CENTS"] - rng.choice([-300, 0, 1, 900, 2000]),
            ],
            """
            if cents «a¦>=¦>» config.FREE_SHIPPING_CENTS:
                return 0
            grams = sum(line["grams"]«b¦ * line["count"]¦» for line in cart)
            return «c¦(grams + 999) // 1000¦(grams // 1000 + 1)» * config.CENTS_PER_KILO
            """,
            """
            if (cents «a¦>=¦>» config.FREE_SHIPPING_CENTS) return 0;
            const grams = cart.reduce((sum, line) => sum + line.grams«b¦ * line.count¦», 0);
            return Math.«c¦ceil(grams / 1000)¦floor(grams / 1000 + 1)» * config.CENTS_PER_KILO;
            """,
        ),
        Function(
            "checkout.total(cart, coupon)",
            "What the customer pays. Shipping depends on the amount after the coupon, and tax is "
            "charged on that amount but not on shipping.",
            lambda rng, config: [_cart(rng, config), _coupon(rng)],
            """
            goods = pricing.subtotal(cart)
            due = pricing.discounted(goods, coupon)
            post = shipping(cart, «a¦due¦goods»)
            return due + post + money.percent(due«b¦¦ + post», config.TAX_PERCENT)
            """,
            """
            const goods = pricing.subtotal(cart);
            const due = pricing.discounted(goods, coupon);
            const post = shipping(cart, «a¦due¦goods»);
            return due + post + money.percent(due«b¦¦ + post», config.TAX_PERCENT);
            """,
        ),
    ),
)
