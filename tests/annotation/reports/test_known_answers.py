"""Figures that were published, or worked out by other means."""

import json

import numpy as np
import pandas as pd
import pytest

from annotation.ratings.options import Options
from annotation.reports.build import build_report, report_files
from annotation.reports.formats import FORMATS
from benchmarks.coverage import measure
from evalplatform.core.errors import UserError
from evalplatform.files.file import File

PUBLIC_SETS = """dialsummeval dialsummeval-identical-raters reprohum-definitions simplicity-da
    reprohum-paraphrase-pairwise steen-markert-likert summeval-experts textbook-fleiss1971
    textbook-gwet-abstractors textbook-gwet-paradox textbook-krippendorff2011
    textbook-shrout-fleiss textbook-wikipedia-fleiss""".split()  # noqa: SIM905


def near(value, within=1e-6):
    return pytest.approx(value, abs=within)


def small(units, copies=1, **options):
    """Units are separated by spaces, and raters by commas. A dash is not rated."""
    rows = [
        f"{item},r{rater},{value}\n"
        for item, unit in enumerate(units.split())
        for rater, value in enumerate(unit.split(","))
        if value != "-"
    ]
    text = "item,rater,value\n" + "".join(rows * copies)
    report = report_files([File("small.csv", text.encode())], Options(**options))
    return report, report.criteria["rating"].agreement


@pytest.mark.parametrize(("units", "pairable"), [("1,1,1 1,1,1 1,1,1", 3), ("4,4 4,4 2,-", 2)])
def test_one_label_gives_agreement_but_no_kappa_or_alpha(units, pairable):
    _, agreement = small(units)
    assert (agreement.pairwise.value, agreement.pairable_units) == (1, pairable)
    for figure in (agreement.fleiss_kappa, agreement.krippendorff_alpha):
        assert (figure.value, figure.why) == (None, "only one label was used")


def test_raters_with_nothing_in_common_have_no_agreement():
    _, agreement = small("1,- -,2")
    for figure in (
        agreement.fleiss_kappa,
        agreement.krippendorff_alpha,
        agreement.pairwise,
        agreement.gwet_ac1,
    ):
        assert (figure.value, figure.why) == (None, "no unit has two ratings")


def test_unequal_numbers_of_ratings_give_gwets_form_of_kappa():
    _, agreement = small("0,0,0 1,1,- 0,1,1 1,1,1")
    figures = (
        agreement.krippendorff_alpha.value,
        agreement.fleiss_kappa.value,
        agreement.pairwise.value,
    )
    assert figures == near((0.6429, 0.625, 0.8333), 1e-4)
    assert agreement.kappa_form == "Gwet's generalised form"


@pytest.mark.parametrize(
    ("units", "options", "alpha"),
    [
        ("1,1,- 2,-,2 -,3,3", {}, 1),
        ("0,0 0,1 1,1 2,2", {"level": "nominal"}, 0.6667),
        (
            "low,low low,medium medium,high high,high medium,medium",
            {"order": ["low", "medium", "high"]},
            0.7,
        ),
        ("1,1 1,2 1,1 2,5 4,5 1,2", {}, 0.5901),
        ("1,1 1,2 1,1 2,5 4,5 1,2", {"level": "interval"}, 0.6024),
        ("1,1 1,2 1,1 2,5 4,5 1,2", {"level": "nominal"}, 0.0638),
    ],
)
def test_alpha_follows_the_level_and_the_order(units, options, alpha):
    assert small(units, **options)[1].krippendorff_alpha.value == near(alpha, 1e-4)


def test_high_agreement_with_low_kappa_is_explained():
    report, agreement = small("1,1,1 " * 9 + "1,1,0")
    figures = [
        agreement.krippendorff_alpha,
        agreement.fleiss_kappa,
        agreement.pairwise,
        agreement.gwet_ac1,
    ]
    assert [figure.value for figure in figures] == near([0, -0.0345, 0.9333, 0.9287], 1e-4)
    assert any("Most answers have one label" in sentence for sentence in report.summary)


def test_rows_given_twice_count_once():
    report, agreement = small("0,0 1,1 0,1", copies=2)
    assert agreement.krippendorff_alpha.value == near(0.4444, 1e-4)
    assert report.counts.left_out == {"repeated": 6}
    assert "duplicate-rows" in [warning.code for warning in report.warnings]


def test_two_answers_from_one_rater_name_both_rows():
    file = File("a.csv", b"item,rater,value\n1,r1,0\n1,r2,0\n1,r1,1\n")
    with pytest.raises(UserError, match=r"“0” \(a.csv, line 2\) and “1” \(a.csv, line 4\)"):
        report_files([file])


@pytest.mark.parametrize("name", PUBLIC_SETS)
def test_public_sets_give_their_expected_figures(name, shared_data):
    folder = shared_data / "ratings" / name
    report = json.loads(FORMATS["json"].render(report_files([File.open(folder / "ratings.csv")])))
    for key, expected in json.loads((folder / "expected.json").read_text())["criteria"].items():
        criterion = report["criteria"][key]
        agreement = criterion["agreement_by_position"] or criterion["agreement"]
        alphas = criterion["alpha_by_level"] | {
            criterion["level"]: agreement["krippendorff_alpha"]["value"]
        }
        assert (criterion["ratings"], criterion["units"]) == (
            expected["ratings"],
            expected["units"],
        )
        assert agreement["fleiss_kappa"]["value"] == near(expected["fleiss_kappa_gwet_generalised"])
        assert ("Gwet" in agreement["kappa_form"]) == (expected["fleiss_kappa"] is None)
        assert agreement["pairwise"]["value"] == near(expected["pairwise_agreement"])
        assert agreement["gwet_ac1"]["value"] == near(expected["gwet_ac1"])
        for level in ("nominal", "ordinal", "interval"):
            if expected[f"alpha_{level}"] is not None:
                assert alphas[level] == near(expected[f"alpha_{level}"])
        if "cohen_kappa" in expected:
            assert criterion["cohen_kappa"][0]["kappa"]["value"] == near(expected["cohen_kappa"])
        if criterion["position_bias"]:
            by_system = criterion["agreement"]["krippendorff_alpha"]["value"]
            # In this set, the systems' alphabetical order is also the order of their strength.
            assert by_system == near(expected["alpha_nominal_if_coded_by_alphabetical_system"])
            assert criterion["position_bias"]["first"]["value"] == near(
                expected["share_first_position"]
            )
        for system, figures in expected.get("systems", {}).items():
            mean = figures.get("mean_of_item_means") or figures["win_percent"] / 100
            assert criterion["systems"][system]["mean"] == near(mean)
            if criterion["method"] == "input":
                interval = [criterion["systems"][system][end] for end in ("low", "high")]
                # Those are plain percentiles, and ours reach further from the top of a scale.
                low, high = figures["item_bootstrap_ci95_approx"]
                reach = (high - low) / 2 if high > 4.8 else 0
                assert low - 0.03 - reach < interval[0] < low + 0.02
                assert interval[1] == near(high, 0.03)
        records = {
            (p["a"], p["b"]): [p["wins"], p["ties"], p["losses"]] for p in criterion["pairs"]
        }
        records |= {(b, a): record[::-1] for (a, b), record in records.items()}
        for pair in expected.get("pairs", []):
            assert records[pair["a"], pair["b"]] == [pair["wins"], pair["ties"], pair["losses"]]
    twins = "identical-raters" in [warning["code"] for warning in report["warnings"]]
    assert twins == name.endswith("identical-raters")


def dip_ratings():
    """Simulated: 96 targets, with the paper's shares of 0, 1 and 2, and its wins."""
    random = np.random.default_rng(0)
    dip = random.permutation(np.repeat([0, 1, 2], [286, 291, 383]))
    rps = random.permutation(np.repeat([0, 1, 2], [371, 262, 327]))

    def miss():
        lead = (dip - rps).reshape(96, 10).sum(1)
        return abs((lead > 0).sum() - 56) + abs((lead < 0).sum() - 30)

    while before := miss():
        swap = random.integers(960, size=2)
        dip[swap] = dip[swap[::-1]]
        if miss() > before:
            dip[swap] = dip[swap[::-1]]
    system, item, unit = np.indices((2, 96, 10)).reshape(3, -1)
    table = pd.DataFrame({"item": item, "unit": unit, "rater": item % 8, "value": [*dip, *rps]})
    return table.assign(system=np.array(["dip", "rps"])[system], criterion="precondition")


def test_the_dip_papers_distribution_gives_its_table():
    report = build_report(dip_ratings(), resample="rating")
    result = report.criteria["precondition"]
    dip, rps, (pair,) = result.systems["dip"], result.systems["rps"], result.pairs
    assert (dip.mean, rps.mean) == near((1.101, 0.954), 5e-4)
    assert (pair.a, pair.wins, pair.losses) == ("dip", 56, 30)
    assert (dip.low, dip.high, rps.low, rps.high) == near((1.05, 1.15, 0.89, 1.01), 0.015)
    assert "rating-resampling" in [warning.code for warning in report.warnings]


@pytest.mark.parametrize(
    "design",
    [
        "3 raters, 50 inputs",
        "24 raters in panels of 3, 96 inputs",
        "2 raters, each doing 80% of one system, 100 inputs",
        "near the top: 3 raters, 30 inputs",
    ],
)
def test_intervals_hold_the_truth_in_simulation(design):
    # 150 studies put a rate within about four points; the benchmark runs 2,000.
    rates = measure(design, studies=150)
    assert 0.91 <= rates.figure <= 0.99
    assert 0.91 <= rates.difference <= 0.99
    assert rates.false_winners <= 0.09


def test_the_simulation_catches_intervals_that_are_too_narrow():
    design = "24 raters in panels of 3, 96 inputs"
    assert measure(design, studies=30, resample="rating").figure < 0.85
