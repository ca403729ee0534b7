# A phased array that steers a narrow beam on both axes, with a revolved lens to widen the field.
name: two_axis_array

source:
  wavelength_nm: 1550
  divergence_deg: 0.15
  scan_deg: {horizontal: 20, vertical: 10}

stages:
  - {name: X, type: scan_expander, axis: both, material: [D-ZLAF52LA, N-SF11]}

targets:
  scan_deg: {value: 40, tolerance: 0.5}
  vertical_scan_deg: {min: 18}
  vertical_divergence_deg: {max: 1.0}     # everywhere in the field, corners included
  horizontal_divergence_deg: {max: 1.0}
  scan_bow_deg: {max: 0.8}                # how far a scan line strays from straight

limits:
  max_length_mm: 35
