#pragma once

#define CLVITALS_VERSION "0.1.0"
