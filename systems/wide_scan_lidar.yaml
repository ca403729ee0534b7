# A 90° scan from a 20° phased array. One expander cannot do it, so the solver shares the
# widening between two. It uses the third only if it must.
name: wide_scan_lidar

source:
  wavelength_nm: 905
  divergence_deg: {vertical: 15, horizontal: 0.2}
  scan_deg: 20

stages:
  - {name: V, type: collimator, axis: vertical, material: D-ZK3}
  - {name: H1, type: scan_expander, material: [D-ZLAF52LA, N-SF11]}
  - {name: H2, type: scan_expander, material: [D-ZLAF52LA, N-SF11]}
  - {name: H3, type: scan_expander, material: N-SF11, optional: true}

targets:
  vertical_divergence_deg: {max: 1.5}
  scan_deg: {value: 90, tolerance: 1}
  # Widening the scan 4.5 times widens the 0.2° beam at least as much, and more at the edge.
  horizontal_divergence_deg: {max: 2.5}

limits:
  max_length_mm: 60
