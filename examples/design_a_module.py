"""Design the lidar module, read the result, and save it as a report."""

from pathlib import Path

import cascade

SYSTEMS = Path(__file__).parent.parent / "systems"

result = cascade.design(cascade.load(SYSTEMS / "lidar_module.yaml"), top=3)
if not result.meets_targets:
    raise SystemExit("\n".join(blocker.reason for blocker in result.blockers))

for candidate in result.candidates:
    materials = " + ".join(stage.material for stage in candidate.stages)
    print(
        f"{candidate.rank}: {materials}, {candidate.length_mm:.1f} mm long, "
        f"scan {candidate.metrics['scan_deg']:.2f} deg, "
        f"yield {candidate.manufacturability.yield_:.1%}"
    )

print("\nThe first one's prescription:")
for surface in result.candidate(1).surfaces:
    shape = f"{surface.axis} radius {surface.radius_mm} mm" if surface.radius_mm else "flat"
    print(f"  z = {surface.z_mm:6.3f} mm: {shape}, conic {surface.conic}")

Path("lidar_module.json").write_text(result.to_json(), encoding="utf-8")
