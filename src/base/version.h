#pragma once

#define CLVITALS_VERSION "0.3.0"
