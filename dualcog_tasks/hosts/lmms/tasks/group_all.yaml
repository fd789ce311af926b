group: uav_dualcog
task:
  - uav_dualcog_rel_position
  - uav_dualcog_future_view
  - uav_dualcog_landmark_direction
  - uav_dualcog_action_decision
  - uav_dualcog_flight_behavior
  - uav_dualcog_visibility
