# What a scheduler's own file may replace.
jsdl_count_nodes() { jsdl_list_hosts && JSDL_NODES=${#jsdl_hosts[@]}; }
jsdl_prepare_node() { :; }
jsdl_describe_allocation() { jsdl_allocation=(); }
jsdl_give_back_nodes() { :; }
jsdl_forward() { :; }
jsdl_is_ending() { false; }
jsdl_has_timed_out() { false; }
jsdl_find_lost_node() { false; }
jsdl_ran_out_of_memory() { false; }
jsdl_measure_memory() { :; }
jsdl_granted_time() { :; }
jsdl_submission_time() { :; }
jsdl_fate() { echo live; }
jsdl_dequeue() { :; }
jsdl_queue_again() { false; }
jsdl_tell() { :; }
