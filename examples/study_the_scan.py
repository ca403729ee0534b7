"""How far can the lidar module's scan be pushed before its divergence or yield gives way?

Stop it at any time: running it again resumes from the folder scan_study.
"""

from pathlib import Path

from cascade.studies import study

SYSTEMS = Path(__file__).parent.parent / "systems"
SCAN = "targets.scan_deg.value"

found = study(SYSTEMS / "lidar_module.yaml", {SCAN: [30, 38, 46, 70]}, "scan_study")

table = found.table
print(table[[SCAN, "status", "horizontal_divergence_worst_deg", "yield"]].to_string())
print("\nThe first miss:", table.loc[table["status"] == "missed", "reason"].iloc[0])

goals = {"maximise": ["scan_deg", "yield"]}
widest = found.pareto(**goals).index[0]
best = found.result(widest).candidate(1)
print(f"\nWidest scan: {best.metrics['scan_deg']:.1f} deg, in {best.length_mm:.1f} mm")

found.feasibility_plot().savefig("scan_study/feasibility.png")
found.trade_off_plot(**goals).savefig("scan_study/trade_off.png")
