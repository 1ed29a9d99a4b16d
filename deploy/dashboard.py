"""The Grafana dashboard. After a change, `make dashboard` writes the JSON that Grafana reads."""

from pathlib import Path

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import units
from grafana_foundation_sdk.models.common import (
    BigValueColorMode,
    BigValueGraphMode,
    BigValueTextMode,
    DataSourceRef,
    LegendDisplayMode,
    LegendPlacement,
    VisibilityMode,
)
from grafana_foundation_sdk.models.dashboard import DashboardCursorSync

FILE = Path(__file__).parent / "grafana" / "dashboards" / "paretostream.json"
PROMETHEUS = DataSourceRef(type_val="prometheus", uid="prometheus")
LATENCY = "paretostream_http_request_duration_seconds_bucket"


def trainer(metric: str) -> str:
    """Replicas give the same metrics, mostly as zeros."""
    return f'paretostream_{metric}{{job="trainer"}}'


def per_second(counter: str) -> str:
    return f"rate({counter}[$__rate_interval])"


def latency(quantile: float) -> str:
    requests = per_second(f'{LATENCY}{{route="/predict"}}')
    return f"histogram_quantile({quantile}, sum by (le) ({requests}))"


def plot(title: str, lines: dict[str, str], unit: str = units.Short, span: int = 8):
    """`lines` holds a query for each legend."""
    queries = [
        prometheus.Dataquery().ref_id(chr(ord("A") + index)).expr(query).legend_format(legend)
        for index, (legend, query) in enumerate(lines.items())
    ]
    legend = (
        common.VizLegendOptions()
        .show_legend(True)
        .display_mode(LegendDisplayMode.LIST)
        .placement(LegendPlacement.BOTTOM)
    )
    panel = timeseries.Panel().title(title).datasource(PROMETHEUS).targets(queries).unit(unit)
    panel.span(span).height(8).legend(legend).line_width(2).show_points(VisibilityMode.NEVER)
    return panel.max(1) if unit == units.PercentUnit else panel.min(0)


def figure(title: str, query: str, unit: str = units.Short, legend: str = ""):
    target = prometheus.Dataquery().ref_id("A").expr(query).legend_format(legend).instant()
    panel = stat.Panel().title(title).datasource(PROMETHEUS).with_target(target).unit(unit)
    panel.span(4).height(3).color_mode(BigValueColorMode.NONE).graph_mode(BigValueGraphMode.NONE)
    panel.reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
    return panel.text_mode(BigValueTextMode.NAME if legend else BigValueTextMode.VALUE)


def panels() -> list:
    archives = {"points": trainer("point_archive_size"), "hosts": trainer("host_archive_size")}
    rows = {kind: per_second(trainer(f"rows_{kind}_total")) for kind in ("learned", "rejected")}
    recent = {
        "average": trainer("prequential_avg_detection_rate"),
        "{{class}}": trainer("prequential_detection_rate"),
    }
    predicted = per_second("paretostream_rows_predicted_total")
    share = units.PercentUnit
    return [
        plot("Archive size", archives, span=12),
        plot("Test average DR", {"champion": trainer("test_avg_detection_rate")}, share, span=12),
        figure("State", f"{trainer('state')} == 1", legend="{{state}}"),
        figure("Rows learned", trainer("rows_learned_total")),
        figure("Generation", trainer("generation")),
        figure("Champion's instructions", trainer("champion_size_instructions")),
        figure("Champion's age", trainer("champion_age_seconds"), units.Seconds),
        figure("Alerts firing", 'count(ALERTS{alertstate="firing"}) or vector(0)'),
        plot("Test DR by class", {"{{class}}": trainer("test_detection_rate")}, share, span=12),
        plot("Test-then-train DR", recent, share, span=12),
        plot("Rows a second", rows, span=6),
        plot("Lag", {"messages": trainer("lag_messages")}, span=6),
        plot("Predictions a second", {"{{job}}": f"sum by (job) ({predicted})"}, span=6),
        plot("/predict latency", {"median": latency(0.5), "p99": latency(0.99)}, units.Seconds, 6),
    ]


def render() -> str:
    board = dashboard.Dashboard("paretostream").uid("paretostream").readonly()
    board.refresh("5s").time("now-5m", "now").tooltip(DashboardCursorSync.CROSSHAIR)
    for number, panel in enumerate(panels(), start=1):
        board.with_panel(panel.id(number))
    return JSONEncoder(sort_keys=True, indent=2).encode(board.build()) + "\n"


if __name__ == "__main__":
    FILE.write_text(render())
