group: uav_dualcog_image
task:
  - uav_dualcog_rel_position
  - uav_dualcog_future_view
  - uav_dualcog_landmark_direction
  - uav_dualcog_action_decision
