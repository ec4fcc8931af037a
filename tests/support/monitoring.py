import numpy as np
import pandas as pd

from scorecraft_sql.emit.monitoring import FIGURES


def assert_script_equals_monitor(rows, found):
    """Compare what a monitoring script returned with `scr.monitor`, which must have no gaps."""
    keys = [key for key in ("period", "segment") if key in found.psi]
    script = pd.DataFrame(rows, columns=[*keys, *FIGURES]).fillna(
        {"variable": "", "segment": "MISSING"}
    )
    script["period"] = [
        "nodate" if pd.isna(period) else str(period).removesuffix(".0") for period in script.period
    ]
    expected = pd.concat([found.psi.assign(variable="", csi=found.psi.psi), found.csi])
    alerts = found.alerts[found.alerts.kind != "degraded"].fillna({"variable": ""})
    alerted = pd.MultiIndex.from_frame(alerts[[*keys, "variable"]])
    expected["alert"] = pd.MultiIndex.from_frame(expected[[*keys, "variable"]]).isin(alerted)
    expected["period"] = expected.period.str.replace("[- ]", "", regex=True).str[:6]
    expected = expected.rename(columns={"csi": "stability_index"}).query("n > 0")
    ours, theirs = (t.set_index([*keys, "variable"]).sort_index() for t in (script, expected))
    assert ours.index.tolist() == theirs.index.tolist()
    for name in FIGURES[2:]:
        if name.startswith("flag"):
            assert ours[name].tolist() == theirs[name].tolist()
        else:
            np.testing.assert_allclose(
                ours[name].astype(float), theirs[name].astype(float), atol=1e-9, err_msg=name
            )
