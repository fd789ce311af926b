# Landmarks for the photos of merkato/odm_ochota_kap. The names and boxes are model-labelled.
- name: balcony-block
  description: white block with balconies and a blue-grey roof
  category: building
  boxes:
    img_3013.jpg: [0.183, 0.591, 0.417, 0.953]
    img_3029.jpg: [0.529, 0.6, 0.702, 0.875]
- name: t-block
  description: T-shaped block with a grey roof and a white wall
  category: building
  boxes:
    img_3038.jpg: [0.338, 0.399, 0.618, 0.845]
    img_3069.jpg: [0.606, 0.36, 0.792, 0.672]
- name: glass-building
  description: white building with a glass roof
  category: building
  boxes:
    img_3038.jpg: [0.168, 0.517, 0.385, 0.933]
    img_3069.jpg: [0.473, 0.421, 0.614, 0.72]
- name: court
  description: long red sports court
  category: public_facility
  boxes:
    img_3038.jpg: [0.388, 0.685, 0.512, 0.893]
    img_3069.jpg: [0.624, 0.557, 0.706, 0.704]
- name: villa
  description: house with a red-brown roof
  category: building
  boxes:
    img_3013.jpg: [0.624, 0.203, 0.764, 0.36]
    img_3029.jpg: [0.884, 0.304, 1.0, 0.419]
- name: truck
  description: parked white lorry
  category: vehicle
  boxes:
    img_3013.jpg: [0.141, 0.817, 0.181, 0.876]
    img_3029.jpg: [0.45, 0.76, 0.486, 0.808]
    img_3038.jpg: [0.852, 0.567, 0.893, 0.623]
- name: wing
  description: long wing with a pale grey roof beside the courtyard
  category: building
  boxes:
    img_3013.jpg: [0.178, 0.175, 0.478, 0.507]
    img_3029.jpg: [0.497, 0.272, 0.765, 0.536]
