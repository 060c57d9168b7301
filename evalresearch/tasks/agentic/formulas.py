"""Numerical tools, grouped into scenarios in which each result can feed a later tool.

A parameter is named after the quantity it takes, and a quantity's name ends in its unit.
"""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature
from math import asin, cos, degrees, exp, expm1, log, log10, pi, radians, sin, sqrt

G, GRAVITY, GAS, BOLTZMANN = 6.6743e-11, 9.80665, 8.314462618, 1.380649e-23
PLANCK, LIGHT, FARADAY = 6.62607015e-34, 299_792_458.0, 96_485.33212
SUN_KG, SUN_K, AU, DAY = 1.98841e30, 5772.0, 1.495978707e11, 86_400.0


@dataclass(frozen=True)
class Formula:
    name: str
    gives: str
    description: str
    function: Callable[..., float]

    @property
    def takes(self) -> list[str]:
        return list(signature(self.function).parameters)


@dataclass(frozen=True)
class Scenario:
    discipline: str
    setting: str
    ranges: dict[str, tuple[float, float]]
    """The quantities that no tool gives, with sensible values."""
    formulas: tuple[Formula, ...]
    """Each after those that it depends on."""


def _root(function: Callable[[float], float], low: float, high: float) -> float:
    from scipy.optimize import brentq

    return float(brentq(function, low, high, xtol=1e-15))


def _pendulum(length_m: float, swing_angle_deg: float) -> float:
    from scipy.special import ellipk

    return 4 * sqrt(length_m / GRAVITY) * float(ellipk(sin(radians(swing_angle_deg) / 2) ** 2))


def _visible(star_temperature_K: float) -> float:
    from scipy.integrate import quad

    low, high = (PLANCK * LIGHT / (BOLTZMANN * star_temperature_K * m) for m in (750e-9, 380e-9))
    return float(quad(lambda x: x**3 / expm1(x), low, high)[0]) * 15 / pi**4


# fmt: off
SCENARIOS = (
    Scenario(
        "physics",
        "A spring fires a pellet, which sticks in a block that hangs as a pendulum.",
        {"stiffness_N_per_m": (200, 900), "compression_m": (0.05, 0.12),
         "pellet_mass_kg": (0.03, 0.06), "block_mass_kg": (0.2, 0.5), "length_m": (0.8, 2)},
        (
            Formula("spring_energy", "stored_energy_J", "Energy in a compressed linear spring",
                    lambda stiffness_N_per_m, compression_m:
                    stiffness_N_per_m * compression_m**2 / 2),
            Formula("speed_from_energy", "pellet_speed_m_per_s", "Speed at a kinetic energy",
                    lambda stored_energy_J, pellet_mass_kg:
                    sqrt(2 * stored_energy_J / pellet_mass_kg)),
            Formula("inelastic_collision", "joint_speed_m_per_s",
                    "Speed after a body sticks to one at rest",
                    lambda pellet_speed_m_per_s, pellet_mass_kg, block_mass_kg:
                    pellet_speed_m_per_s * pellet_mass_kg / (pellet_mass_kg + block_mass_kg)),
            Formula("rise_height", "rise_m", "Height gained against Earth's gravity",
                    lambda joint_speed_m_per_s: joint_speed_m_per_s**2 / (2 * GRAVITY)),
            Formula("swing_angle", "swing_angle_deg", "Angle at which a pendulum has so risen",
                    lambda rise_m, length_m: degrees(2 * asin(sqrt(rise_m / length_m / 2)))),
            Formula("pendulum_period", "swing_period_s",
                    "Exact period at any amplitude, by elliptic integral", _pendulum),
        ),
    ),
    Scenario(
        "physics",
        "A battery drives a wire that heats a sealed, rigid flask of monatomic ideal gas.",
        {"resistivity_ohm_m": (9e-7, 1.4e-6), "wire_length_m": (0.5, 3), "emf_V": (3, 12),
         "wire_diameter_m": (2e-4, 5e-4), "internal_resistance_ohm": (0.5, 4),
         "heating_time_s": (10, 90), "gas_amount_mol": (0.5, 2), "flask_volume_m3": (0.01, 0.05)},
        (
            Formula("wire_resistance", "wire_resistance_ohm", "Resistance of a round wire",
                    lambda resistivity_ohm_m, wire_length_m, wire_diameter_m:
                    4 * resistivity_ohm_m * wire_length_m / (pi * wire_diameter_m**2)),
            Formula("circuit_current", "current_A", "Current from a real battery through a load",
                    lambda emf_V, wire_resistance_ohm, internal_resistance_ohm:
                    emf_V / (wire_resistance_ohm + internal_resistance_ohm)),
            Formula("joule_power", "heating_power_W", "Power dissipated in a resistor",
                    lambda current_A, wire_resistance_ohm: current_A**2 * wire_resistance_ohm),
            Formula("heat_delivered", "heat_J", "Energy from a steady power",
                    lambda heating_power_W, heating_time_s: heating_power_W * heating_time_s),
            Formula("isochoric_warming", "warming_K", "Warming of a monatomic gas at fixed volume",
                    lambda heat_J, gas_amount_mol: heat_J / (1.5 * GAS * gas_amount_mol)),
            Formula("pressure_rise", "pressure_rise_Pa", "Ideal-gas pressure rise at fixed volume",
                    lambda warming_K, gas_amount_mol, flask_volume_m3:
                    gas_amount_mol * GAS * warming_K / flask_volume_m3),
        ),
    ),
    Scenario(
        "chemistry",
        "A weak monoprotic acid is dissolved, diluted, and put in a hydrogen half-cell at 25 °C.",
        {"acid_mass_kg": (0.002, 0.02), "molar_mass_g_per_mol": (46, 180), "pKa": (3, 5.5),
         "flask_volume_L": (0.1, 0.5), "dilution_factor": (2, 20)},
        (
            Formula("amount_of_substance", "acid_amount_mol", "Moles in a mass",
                    lambda acid_mass_kg, molar_mass_g_per_mol:
                    1000 * acid_mass_kg / molar_mass_g_per_mol),
            Formula("molarity", "stock_concentration_mol_per_L", "Concentration of a solution",
                    lambda acid_amount_mol, flask_volume_L: acid_amount_mol / flask_volume_L),
            Formula("dilute", "diluted_concentration_mol_per_L", "Concentration after dilution",
                    lambda stock_concentration_mol_per_L, dilution_factor:
                    stock_concentration_mol_per_L / dilution_factor),
            Formula("weak_acid_equilibrium", "hydronium_mol_per_L",
                    "Solve a weak acid's charge balance, water included",
                    lambda diluted_concentration_mol_per_L, pKa: _root(
                        lambda h: h - 1e-14 / h
                        - diluted_concentration_mol_per_L / (1 + h * 10**pKa), 1e-8, 10)),
            Formula("acidity", "pH", "pH of an ideal solution",
                    lambda hydronium_mol_per_L: -log10(hydronium_mol_per_L)),
            Formula("nernst_hydrogen", "electrode_potential_V",
                    "Hydrogen electrode potential at 25 °C and 1 bar",
                    lambda pH: -log(10) * GAS * 298.15 * pH / FARADAY),
        ),
    ),
    Scenario(
        "chemistry",
        "A dye decays by a first-order reaction and is then measured in a spectrometer.",
        {"log10_prefactor_per_s": (9.8, 10.2), "activation_energy_J_per_mol": (8.0e4, 8.3e4),
         "bath_temperature_K": (305, 315), "reaction_time_s": (200, 900),
         "initial_dye_mol_per_L": (2e-5, 6e-5), "absorptivity_L_per_mol_cm": (8e3, 2e4),
         "path_cm": (0.5, 2), "lamp_power_W": (0.002, 0.02), "wavelength_nm": (420, 680)},
        (
            Formula("arrhenius", "rate_constant_per_s", "Rate constant at a temperature",
                    lambda log10_prefactor_per_s, activation_energy_J_per_mol, bath_temperature_K:
                    10**log10_prefactor_per_s
                    * exp(-activation_energy_J_per_mol / (GAS * bath_temperature_K))),
            Formula("first_order_decay", "remaining_dye_mol_per_L", "Concentration left in time",
                    lambda initial_dye_mol_per_L, rate_constant_per_s, reaction_time_s:
                    initial_dye_mol_per_L * exp(-rate_constant_per_s * reaction_time_s)),
            Formula("beer_lambert", "absorbance", "Absorbance of a solution",
                    lambda remaining_dye_mol_per_L, absorptivity_L_per_mol_cm, path_cm:
                    remaining_dye_mol_per_L * absorptivity_L_per_mol_cm * path_cm),
            Formula("transmitted_power", "transmitted_power_W", "Light that passes a sample",
                    lambda lamp_power_W, absorbance: lamp_power_W * 10**-absorbance),
            Formula("photon_energy", "photon_energy_J", "Energy of one photon",
                    lambda wavelength_nm: PLANCK * LIGHT / (wavelength_nm * 1e-9)),
            Formula("photon_rate", "transmitted_photons_per_s", "Photons a second in a beam",
                    lambda transmitted_power_W, photon_energy_J:
                    transmitted_power_W / photon_energy_J),
        ),
    ),
    Scenario(
        "biology",
        "Bacteria grow in a flask and make an enzyme, which is assayed with an inhibitor.",
        {"top_growth_rate_per_h": (0.5, 1.1), "sugar_g_per_L": (0.5, 4), "growth_time_h": (4, 9),
         "half_saturation_g_per_L": (0.1, 0.6), "inoculum_g_per_L": (0.02, 0.1),
         "capacity_g_per_L": (3, 8), "enzyme_yield_uM_L_per_g": (0.05, 0.4),
         "turnover_per_s": (20, 200), "michaelis_constant_uM": (20, 200), "inhibitor_uM": (5, 60),
         "inhibition_constant_uM": (10, 40), "substrate_uM": (50, 500)},
        (
            Formula("monod_growth", "growth_rate_per_h", "Growth rate on a limiting nutrient",
                    lambda top_growth_rate_per_h, sugar_g_per_L, half_saturation_g_per_L:
                    top_growth_rate_per_h / (1 + half_saturation_g_per_L / sugar_g_per_L)),
            Formula("logistic_growth", "biomass_g_per_L", "Biomass after logistic growth",
                    lambda inoculum_g_per_L, capacity_g_per_L, growth_rate_per_h, growth_time_h:
                    capacity_g_per_L / (1 + (capacity_g_per_L / inoculum_g_per_L - 1)
                                        * exp(-growth_rate_per_h * growth_time_h))),
            Formula("enzyme_expressed", "enzyme_uM", "Enzyme made by a biomass",
                    lambda biomass_g_per_L, enzyme_yield_uM_L_per_g:
                    biomass_g_per_L * enzyme_yield_uM_L_per_g),
            Formula("limiting_velocity", "limiting_velocity_uM_per_s", "Vmax of an enzyme",
                    lambda enzyme_uM, turnover_per_s: enzyme_uM * turnover_per_s),
            Formula("competitive_inhibition", "apparent_michaelis_constant_uM",
                    "Km with a competitive inhibitor",
                    lambda michaelis_constant_uM, inhibitor_uM, inhibition_constant_uM:
                    michaelis_constant_uM * (1 + inhibitor_uM / inhibition_constant_uM)),
            Formula("michaelis_menten", "reaction_velocity_uM_per_s", "Initial reaction velocity",
                    lambda limiting_velocity_uM_per_s, apparent_michaelis_constant_uM, substrate_uM:
                    limiting_velocity_uM_per_s
                    / (1 + apparent_michaelis_constant_uM / substrate_uM)),
        ),
    ),
    Scenario(
        "biology",
        "An infection spreads through a partly immune, well-mixed herd, as in the SIR model.",
        {"contacts_per_day": (8, 14), "transmission_chance": (0.05, 0.08),
         "infectious_time_days": (5, 9), "vaccinated_share": (0.1, 0.35),
         "vaccine_efficacy": (0.6, 0.95), "herd_size": (2000, 9000)},
        (
            Formula("transmission_rate", "transmission_rate_per_day", "The SIR model's beta",
                    lambda contacts_per_day, transmission_chance:
                    contacts_per_day * transmission_chance),
            Formula("basic_reproduction", "basic_reproduction_number", "R0 with no immunity",
                    lambda transmission_rate_per_day, infectious_time_days:
                    transmission_rate_per_day * infectious_time_days),
            Formula("susceptible_share", "susceptible_share", "Share that a vaccine leaves open",
                    lambda vaccinated_share, vaccine_efficacy:
                    1 - vaccinated_share * vaccine_efficacy),
            Formula("effective_reproduction", "effective_reproduction_number", "R with immunity",
                    lambda basic_reproduction_number, susceptible_share:
                    basic_reproduction_number * susceptible_share),
            Formula("final_size", "attack_rate_among_susceptibles",
                    "Solve the final-size equation, for R above 1",
                    lambda effective_reproduction_number:
                    _root(lambda z: z + expm1(-effective_reproduction_number * z), 1e-9, 1)),
            Formula("outbreak_size", "expected_cases", "Animals infected in the whole outbreak",
                    lambda attack_rate_among_susceptibles, susceptible_share, herd_size:
                    attack_rate_among_susceptibles * susceptible_share * herd_size),
        ),
    ),
    Scenario(
        "astronomy",
        "A small planet follows an eccentric orbit around a star.",
        {"semimajor_axis_AU": (0.6, 2), "star_mass_suns": (0.7, 1.4), "eccentricity": (0.1, 0.6),
         "time_since_periastron_days": (10, 60), "star_luminosity_suns": (0.4, 3),
         "albedo": (0.1, 0.6)},
        (
            Formula("orbital_period", "orbital_period_days", "Kepler's third law",
                    lambda semimajor_axis_AU, star_mass_suns:
                    2 * pi * sqrt((semimajor_axis_AU * AU)**3 / (G * SUN_KG * star_mass_suns))
                    / DAY),
            Formula("mean_anomaly", "mean_anomaly_rad", "Mean anomaly at a time",
                    lambda time_since_periastron_days, orbital_period_days:
                    2 * pi * time_since_periastron_days / orbital_period_days),
            Formula("solve_kepler", "eccentric_anomaly_rad", "Solve Kepler's equation",
                    lambda mean_anomaly_rad, eccentricity:
                    _root(lambda e: e - eccentricity * sin(e) - mean_anomaly_rad,
                          mean_anomaly_rad - 1, mean_anomaly_rad + 1)),
            Formula("orbital_distance", "distance_from_star_AU", "Distance along an ellipse",
                    lambda semimajor_axis_AU, eccentricity, eccentric_anomaly_rad:
                    semimajor_axis_AU * (1 - eccentricity * cos(eccentric_anomaly_rad))),
            Formula("insolation", "insolation_W_per_m2", "Starlight at a distance",
                    lambda star_luminosity_suns, distance_from_star_AU:
                    1361 * star_luminosity_suns / distance_from_star_AU**2),
            Formula("equilibrium_temperature", "planet_temperature_K",
                    "Radiative balance of a fast-rotating planet",
                    lambda insolation_W_per_m2, albedo:
                    sqrt(sqrt(insolation_W_per_m2 * (1 - albedo) / (4 * 5.670374419e-8)))),
        ),
    ),
    Scenario(
        "astronomy",
        "A nearby star, taken to be a black body, is observed with no dust in the way.",
        {"parallax_mas": (8, 40), "apparent_bolometric_magnitude": (3.5, 5.5),
         "peak_wavelength_nm": (350, 750)},
        (
            Formula("parallax_distance", "distance_pc", "Distance from a parallax",
                    lambda parallax_mas: 1000 / parallax_mas),
            Formula("absolute_magnitude", "absolute_bolometric_magnitude", "Magnitude at 10 pc",
                    lambda apparent_bolometric_magnitude, distance_pc:
                    apparent_bolometric_magnitude - 5 * log10(distance_pc / 10)),
            Formula("luminosity", "total_luminosity_suns", "Luminosity from a magnitude",
                    lambda absolute_bolometric_magnitude:
                    10**(0.4 * (4.74 - absolute_bolometric_magnitude))),
            Formula("wien_temperature", "star_temperature_K", "Wien's displacement law",
                    lambda peak_wavelength_nm: 2.897771955e6 / peak_wavelength_nm),
            Formula("stellar_radius", "star_radius_suns", "Radius by the Stefan-Boltzmann law",
                    lambda total_luminosity_suns, star_temperature_K:
                    sqrt(total_luminosity_suns) * (SUN_K / star_temperature_K)**2),
            Formula("visible_fraction", "visible_fraction",
                    "Integrate Planck's law from 380 to 750 nm", _visible),
            Formula("visible_luminosity", "visible_luminosity_W", "Power radiated as visible light",
                    lambda total_luminosity_suns, visible_fraction:
                    3.828e26 * total_luminosity_suns * visible_fraction),
        ),
    ),
)
# fmt: on

FORMULAS = {formula.name: formula for scenario in SCENARIOS for formula in scenario.formulas}
