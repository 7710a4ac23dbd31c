from collections import Counter

import pytest
from scipy.stats import chi2_contingency

import stridelab as sl
from stridelab.personas import generator
from stridelab.personas.generator import Population, generate_personas


def test_a_seed_fixes_the_people_and_more_of_them_changes_none():
    assert generate_personas(5, seed=3) == generate_personas(30, seed=3)[:5]
    assert generate_personas(5, seed=3) != generate_personas(5, seed=4)


def test_people_stay_distinct_when_all_their_attributes_are_alike():
    alike = {name: [values[0]] for name, values in generator.DEFAULT_VALUES.items()}
    population = Population(shares={**alike, "age": [30]})
    turn = len(generator.OTHER_GIVEN_NAMES) * len(generator.FAMILY_NAMES)
    numbers = [*range(turn + 40), *range(0, 800 * turn, 13 * turn)[1:]]
    assert len({population.person(number).text for number in numbers}) == len(numbers)


def test_no_given_name_serves_two_genders():
    lists = [*set(generator.GIVEN_NAMES.values()), generator.OTHER_GIVEN_NAMES]
    assert {len(names) for names in lists} == {32}
    assert len({name for names in lists for name in names}) == 96


def test_shares_are_met_and_attributes_are_independent():
    people = generate_personas(
        400,
        shares={"gender": {"woman": 70, "man": 25, "non-binary person": 5, "other": 0}},
        extra={"diet": ["vegan", "omnivore"]},
    )
    genders = Counter(person.attributes["gender"] for person in people)
    assert genders == {"woman": 280, "man": 100, "non-binary person": 20}
    both = Counter((p.attributes["gender"], p.attributes["diet"]) for p in people)
    table = [[both[gender, diet] for diet in ("vegan", "omnivore")] for gender in genders]
    assert chi2_contingency(table).pvalue > 0.01
    assert all(f"Your diet is {p.attributes['diet']}." in p.text for p in people)


def test_ages_fill_their_band():
    ages = {p.attributes["age"] for p in generate_personas(40, shares={"age": ["18-20"]})}
    assert ages == {"18", "19", "20"}


def test_the_order_of_keys_changes_nobody():
    one = generate_personas(20, shares={"gender": {"woman": 1, "man": 3}})
    assert one == generate_personas(20, shares={"gender": {"man": 3, "woman": 1}})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"shares": {"gendre": ["man"]}}, "did you mean 'gender'"),
        ({"shares": {"age": ["young"]}}, "range such as 30-39"),
        ({"shares": {"age": ["40-30"]}}, "range such as 30-39"),
        ({"shares": {"gender": {"man": 0}}}, "share above 0"),
        ({"shares": {"gender": {"man": -1}}}, "greater than or equal to 0"),
        ({"extra": {"age": [3]}}, "goes under `shares`"),
        ({"share": {}}, "did you mean 'shares'"),
    ],
)
def test_bad_settings_are_explained(settings, message):
    with pytest.raises(sl.InputError, match=message):
        generate_personas(1, **settings)
