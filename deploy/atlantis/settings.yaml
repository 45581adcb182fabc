# Levels, the ratchet and waivers go here. Mount your own file over this one.
{}
