from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fusion_core.pairing import Pairer, PairingSettings

START_S = 1000


def stream(sensor, rate_hz, seconds, first_s=0.0, delay_s=0.0, clock_s=0.0):
    """(arrival, sensor, stamp) of each frame."""
    times = [first_s + n / rate_hz for n in range(round(rate_hz * seconds))]
    return [(t + delay_s, sensor, START_S + t + clock_s) for t in times]


def play(events, offset_s=0.0, **settings):
    pairer = Pairer({"visible": 0.0, "thermal": offset_s}, PairingSettings(**settings))
    matches = []
    for arrival, sensor, stamp in sorted(events):
        matches += pairer.push(sensor, round(stamp * 1e9), round(arrival * 1e9), stamp)
    return matches + pairer.flush(), pairer


def pairs(matches):
    return [match for match in matches if len(match.items) == 2]


@pytest.mark.parametrize(("thermal_delay_s", "visible_delay_s"), [(0, 0), (0.15, 0), (0, 0.15)])
def test_a_looped_bag_of_unequal_rates_pairs_fully_each_time(thermal_delay_s, visible_delay_s):
    once = stream("visible", 30, 20, delay_s=visible_delay_s) + stream("thermal", 9, 20, delay_s=thermal_delay_s)
    matches, pairer = play([(arrival + 20 * loop, *rest) for loop in range(3) for arrival, *rest in once])
    assert [sum(match.sequence == loop for match in pairs(matches)) for loop in range(3)] == [180, 180, 180]
    assert len(matches) == 540
    assert max(match.skew_s for match in matches) <= 1 / 60 + 1e-6
    assert pairer.dropped == {"visible": {"no_partner": 3 * 420}, "thermal": {}}


@pytest.mark.parametrize(("early", "late"), [("visible", "thermal"), ("thermal", "visible")])
def test_streams_30_ms_apart_pair_with_the_frame_3_ms_away(early, late):
    matches, _ = play(stream(early, 30, 3) + stream(late, 30, 3, first_s=0.03))
    assert [match.skew_s for match in pairs(matches)][:89] == pytest.approx([1 / 30 - 0.03] * 89, abs=1e-6)


def test_an_offset_on_the_stream_that_arrives_last():
    events = stream("visible", 10, 10) + stream("thermal", 10, 10, delay_s=0.2, clock_s=0.2)
    matches, _ = play(events, offset_s=-0.2, max_skew_s=0.005, max_wait_s=0.05)
    assert [m.items["thermal"] - m.items["visible"] for m in matches] == pytest.approx([0.2] * 100)


def test_a_consumer_that_raises_leaves_the_pairer_working():
    pairer, seen = Pairer({"visible": 0, "thermal": 0}, PairingSettings()), []

    def consume(match):
        seen.append(match.items)
        raise RuntimeError

    for stamp in (1, 2):
        pairer.push("visible", stamp, stamp, stamp)
        with pytest.raises(RuntimeError):
            [consume(match) for match in pairer.push("thermal", stamp, stamp, stamp)]
    assert seen == [{"visible": 1, "thermal": 1}, {"visible": 2, "thermal": 2}]


@pytest.mark.parametrize(("stopping", "other"), [("visible", "thermal"), ("thermal", "visible")])
def test_frames_flow_on_when_a_sensor_stops_and_pairing_resumes(stopping, other):
    matches, _ = play(stream(other, 30, 6) + stream(stopping, 30, 2) + stream(stopping, 30, 2, first_s=4))
    assert [other in match.items for match in matches] == [True] * 180
    assert len(pairs(matches[:60])) == 60
    assert not pairs(matches[60:120])
    assert len(pairs(matches[121:])) == 59


@pytest.mark.parametrize("sensor", ["visible", "thermal"])
def test_a_sensor_that_never_comes_costs_no_frame(sensor):
    assert [list(match.items) for match in play(stream(sensor, 30, 2))[0]] == [[sensor]] * 60
    assert len(play(stream(sensor, 30, 0.1))[0]) == 3


def test_the_wait_is_bounded():
    pairer = Pairer({"visible": 0, "thermal": 0}, PairingSettings(max_wait_s=0.1))
    assert not pairer.push("visible", 5, 0, "v")
    assert not pairer.poll(99_000_000)
    assert [match.items for match in pairer.poll(100_000_000)] == [{"visible": "v"}]


def test_a_slowed_recording_loses_no_pair_whichever_sensor_comes_first():
    order = [("visible", "thermal"), ("thermal", "visible")]
    events = [(5 * n + 0.01 * i, s, START_S + n / 30) for n in range(20) for i, s in enumerate(order[n % 2])]
    assert len(pairs(play(events)[0])) == 20


def test_two_clocks_pair_by_arrival_and_otherwise_flow_unpaired():
    events = stream("visible", 30, 2) + stream("thermal", 30, 2, delay_s=0.004, clock_s=-900)
    assert len(pairs(play(events, time_source="arrival")[0])) == 60
    assert [list(match.items) for match in play(events)[0] if "visible" in match.items] == [["visible"]] * 60


def test_zero_stamps_fall_back_to_arrival():
    matches, pairer = play(stream("visible", 30, 2) + [(t, s, 0) for t, s, _ in stream("thermal", 30, 2)])
    assert pairer.by_arrival
    assert len(pairs(matches)) == 59


def test_drops_are_counted_by_cause():
    _, pairer = play([(0, "visible", 5), (0.01, "visible", 5), (0.02, "visible", 4.99)])
    assert pairer.dropped["visible"] == {"repeated_stamp": 1, "late": 1}
    _, pairer = play([(n / 1e4, "visible", 5 + n / 1e4) for n in range(10)], queue_size=4)
    assert pairer.dropped["visible"] == {"queue_full": 6}


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(-400, 400), st.integers(0, 300)), max_size=120))
def test_any_input_uses_each_frame_once_in_order_with_bounded_memory(steps):
    pairer = Pairer(dict.fromkeys("abc", 0.0), PairingSettings(queue_size=5))
    stamps_ms, now_ms, matches = dict.fromkeys("abc", 100_000), 0, []

    def accounted():
        return sum(len(m.items) for m in matches) + sum(causes.total() for causes in pairer.dropped.values())

    for number, (sensor, step_ms, wait_ms) in enumerate(steps):
        stamps_ms[sensor], now_ms = stamps_ms[sensor] + step_ms, now_ms + wait_ms
        matches += pairer.push(sensor, stamps_ms[sensor] * 10**6, now_ms * 10**6, (number, stamps_ms[sensor]))
        assert number + 1 - accounted() <= 4 * 5
    matches += pairer.flush()
    used = [number for match in matches for number, _ in match.items.values()]
    assert len(used) == len(set(used))
    assert accounted() == len(steps)
    assert all(match.skew_s <= 0.05 for match in matches)
    for sensor in "abc":
        order = [(match.sequence, match.items[sensor][1]) for match in matches if sensor in match.items]
        assert all(earlier < later for earlier, later in pairwise(order))


@pytest.mark.parametrize("clock_s", [37, 1.7e9])
def test_an_offset_between_clocks_is_not_waited_for(clock_s):
    pairer = Pairer({"visible": 0, "thermal": -clock_s}, PairingSettings())
    events = sorted(stream("visible", 30, 3) + stream("thermal", 30, 1, clock_s=clock_s))
    matches = [m for t, sensor, stamp in events for m in pairer.push(sensor, round(stamp * 1e9), round(t * 1e9), t)]
    assert (len(pairs(matches)), len(matches)) == (30, 90)


@pytest.mark.parametrize("frames", [2, 4])
def test_a_very_short_loop_plays_on(frames):
    once = stream("visible", 30, frames / 30) + stream("thermal", 30, frames / 30)
    assert len(pairs(play([(t + loop * 0.2, *rest) for loop in range(5) for t, *rest in once])[0])) == 5 * frames


def test_stamps_that_stand_still_pair_by_arrival_until_they_move():
    frozen = [(t, s, START_S + 1 if 1 <= t < 2 else stamp) for t, s, stamp in stream("thermal", 30, 3)]
    matches, pairer = play(stream("visible", 30, 3) + frozen)
    assert len(pairs(matches)) >= 86
    assert not pairer.by_arrival


def test_a_gap_in_time_starts_a_new_sequence():
    matches, _ = play(stream("visible", 30, 1) + stream("visible", 30, 1, first_s=1, clock_s=3600))
    assert [match.sequence for match in matches] == [0] * 30 + [1] * 30


def test_an_absent_sensor_delays_only_the_very_first_frames():
    pairer = Pairer({"visible": 0, "thermal": 0}, PairingSettings())
    for number in range(3):
        assert not pairer.push("visible", (10 + number) * 10**8, number * 10**8, number)
    assert len(pairer.poll(10**9)) == 3
    assert len(pairer.push("visible", 10**9, 2 * 10**9, "looped")) == 1
