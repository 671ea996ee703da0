"""Each executable's node class. pip and colcon both make their scripts from this table."""

EXECUTABLES = {
    "tee_ik_node": "tee_ik_node.nodes.ik:IkNode",
    "tee_command_node": "tee_ik_node.nodes.command:CommandNode",
    "tee_sim_node": "tee_ik_node.nodes.sim:SimNode",
    "tee_record_node": "tee_ik_node.nodes.record:RecordNode",
    "pam_control_node": "pam_control_node.nodes.control:ControlNode",
    "pam_sim_node": "pam_control_node.nodes.sim:SimNode",
    "pam_record_node": "pam_control_node.nodes.record:RecordNode",
    "anfis_tour_node": "anfis_cli.demo.tour:TourNode",
}
