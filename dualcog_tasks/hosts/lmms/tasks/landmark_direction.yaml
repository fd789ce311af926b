task: uav_dualcog_landmark_direction
class: !function dualcog_tasks.hosts.lmms.task.DualCogTask
